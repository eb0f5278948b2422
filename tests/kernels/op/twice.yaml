name: twice
params: {n: 1000, how: well}
inputs:
  x: {shape: [n]}
outputs:
  y: {shape: [n]}
golden: goldens.py:twice
impls:
  right: &right
    library: libtest_kernels.so
    call: void right(void* stream, float* x, float* y, float* scratch, int64_t n)
    tensors:
      scratch: {shape: [n]}
  right_through_scratch: {<<: *right, symbol: right_through_scratch}
  one_wrong: {<<: *right, symbol: one_wrong}
  writes_nan: {<<: *right, symbol: writes_nan}
  writes_poison_nan: {<<: *right, symbol: writes_poison_nan}
  does_nothing: {<<: *right, symbol: does_nothing}
  skips_tail: {<<: *right, symbol: skips_tail}
  accumulates: {<<: *right, symbol: accumulates}
  reads_fresh_scratch: {<<: *right, symbol: reads_fresh_scratch}
  copies_earlier_scratch: {<<: *right, symbol: copies_earlier_scratch}
  reads_past_input: {<<: *right, symbol: reads_past_input}
  replays_first_result: {<<: *right, symbol: replays_first_result}
  wrong_first: {<<: *right, symbol: wrong_first}
  wrong_later: {<<: *right, symbol: wrong_later}
  works_once: {<<: *right, symbol: works_once}
  wrong_while_timed: {<<: *right, symbol: wrong_while_timed}
  idle_while_timed: {<<: *right, symbol: idle_while_timed}
  overruns_while_timed: {<<: *right, symbol: overruns_while_timed}
  modifies_input_while_timed: {<<: *right, symbol: modifies_input_while_timed}
  overruns: {<<: *right, symbol: overruns}
  underruns: {<<: *right, symbol: underruns}
  copies_guard_band: {<<: *right, symbol: copies_guard_band}
  overruns_scratch: {<<: *right, symbol: overruns_scratch}
  overruns_input: {<<: *right, symbol: overruns_input}
  modifies_input: {<<: *right, symbol: modifies_input}
  restores_input_roughly: {<<: *right, symbol: restores_input_roughly}
  restores_input_exactly: {<<: *right, symbol: restores_input_exactly}
  wobbles: {<<: *right, symbol: wobbles}
  erratic: {<<: *right, symbol: erratic}
  off_stream: {<<: *right, symbol: off_stream}
  leaves_stream_while_timed: {<<: *right, symbol: leaves_stream_while_timed}
  leaves_stream_once: {<<: *right, symbol: leaves_stream_once}
  segfaults: {<<: *right, symbol: segfaults}
  aborts: {<<: *right, symbol: aborts}
  exits: {<<: *right, symbol: exits}
  is_killed: {<<: *right, symbol: is_killed}
  hangs: {<<: *right, symbol: hangs}
  prints_forever: {<<: *right, symbol: prints_forever}
  faults: {<<: *right, symbol: faults}
  forks_and_aborts: {<<: *right, symbol: forks_and_aborts}
  forks_and_hangs: {<<: *right, symbol: forks_and_hangs}
  forks_and_both_return: {<<: *right, symbol: forks_and_both_return}
  logged: {<<: *right, symbol: logged}
  logged_too: {<<: *right, symbol: logged_too}
  faults_on_device_1: {<<: *right, symbol: faults_on_device_1}
  faults_from_100: {<<: *right, symbol: faults_from_100}
  returns_error:
    <<: *right
    call: int returns_error(void* stream, float* x, float* y, float* scratch, int64_t n)
  no_library: {<<: *right, library: libabsent.so}
  no_symbol: {<<: *right, symbol: absent}
  dies_on_load: {<<: *right, library: libdies_on_load.so}
  dies_in_setup: {<<: *right, setup: "goldens.py:aborting_setup"}
  reports_modules: {<<: *right, setup: "goldens.py:report_modules"}
  needs_more: {<<: *right, requires: [n > 1000]}
  fills_workspace: &spill
    library: libtest_kernels.so
    call: >
      aclnnStatus aclnnSpillGetWorkspaceSize(const aclTensor* x, int64_t written, aclTensor* y,
                                             uint64_t* size, aclOpExecutor** executor)
    args: [x, 64, y]
  overruns_workspace: {<<: *spill, args: [x, 72, y]}
  refuses: {<<: *spill, args: [x, -1, y]}
