#!/bin/sh
# Stands in for `msprof op`: runs the program, and writes the files of two kernels as Huawei documents them.
# The figures are made up. FIXTURE_MSPROF=refuses|silent|garbled makes it misbehave.
echo "$@"
[ "$FIXTURE_MSPROF" = refuses ] && { echo "[ERROR] the device is in use"; exit 7; }
for word; do case $word in --output=*) out=${word#--output=}/OPPROF_20260101_X ;; esac; done
"$word"
[ "$FIXTURE_MSPROF" = silent ] && exit 0
mkdir -p "$out/scale_0/0" "$out/mixed_1/0"
cd "$out/scale_0/0" || exit
printf 'Op Name,Op Type,Task Duration(us),Block Dim,Device Id,\nscale_0,vector,20.48,2,0,\n' > OpBasicInfo_1.csv
[ "$FIXTURE_MSPROF" = garbled ] && : > OpBasicInfo_1.csv
cat > PipeUtilization_1.csv <<END
block_id,sub_block_id,aic_cube_ratio,aic_mte2_ratio,aiv_vec_time(us),aiv_vec_ratio,aiv_scalar_ratio,aiv_mte2_ratio,aiv_mte3_ratio,aiv_icache_miss_rate,
0,vector0,NA,NA,3.1,0.10,0.05,0.90,0.30,0.99,
1,vector0,NA,NA,3.1,0.20,0.05,0.94,0.40,0.99,
END
cat > Memory_1.csv <<END
block_id,sub_block_id,aic_main_mem_read_bw(GB/s),aiv_gm_to_ub_bw(GB/s),read_main_memory_datas(KB),write_main_memory_datas(KB),
0,vector0,NA,48.0,1000,500,
1,vector0,NA,52.0,1000,500,
END
printf 'block_id,read_main_memory_datas(KB),\n0,1,\n' > MemoryUB_1.csv
printf 'block_id,sub_block_id,aic_total_hit_rate(%%),aiv_total_hit_rate(%%),\n0,vector0,NA,30,\n1,vector0,NA,35,\n' > L2Cache_1.csv
cd "$out/mixed_1/0" || exit
printf 'Op Name,Op Type,Task Duration(us),Device ID,\nmixed_1,mix,7.5,0,\n' > OpBasicInfo_2.csv
touch -d '+1 second' OpBasicInfo_2.csv
printf 'block_id,sub_block_id,aic_cube_ratio,aiv_vec_ratio,\n0,cube0,0.4,NA,\n0,vector0,NA,0.1,\n' > PipeUtilization_2.csv
