import numpy as np
import pytest

from runner.dtypes import DTYPES
from runner.tensors.files import check_tensor_file, load_tensors, read_golden, read_tensor, save_tensors
from runner.tensors.layout import pack, storage_bytes, unpack

FP16, BF16 = DTYPES["fp16"], DTYPES["bf16"]


def any_bits(shape, dtype):
    raw = np.random.default_rng(0).integers(256, size=storage_bytes(shape, dtype, "nd"), dtype=np.uint8)
    return unpack(raw, shape, dtype)


def bits(array):
    return array.shape, array.dtype, np.asarray(array).tobytes()


@pytest.mark.parametrize("dtype", DTYPES.values(), ids=DTYPES)
def test_saved_tensors_reload_bit_for_bit(tmp_path, dtype):
    values = any_bits((7, 99), dtype)
    golden = np.ma.MaskedArray(values, np.eye(7, 99, dtype=bool))
    tensors = {
        "input.xs[0]": values.T,
        "input.scalar": any_bits((), dtype),
        "output.out": any_bits((2, 0), dtype),
        "golden.out": golden,
    }
    save_tensors(folder := tmp_path / "算子 1", tensors)
    loaded = load_tensors(folder)
    assert list(loaded) == list(tensors)
    for name, tensor in tensors.items():
        path = folder / f"{name}.npy"
        check_tensor_file(path, tensor.shape, dtype, golden=False)
        assert bits(loaded[name]) == bits(read_tensor(path, tensor.shape, dtype)) == bits(tensor)
        assert np.load(path).tobytes() == np.asarray(tensor).tobytes()
    for masked in (loaded["golden.out"], read_golden(folder / "golden.out.npy", (7, 99), dtype)):
        assert (masked.mask == golden.mask).all()

    pack(values, dtype, "nd").tofile(tmp_path / "x.bin")
    assert bits(read_tensor(tmp_path / "x.bin", (7, 99), dtype)) == bits(values)


def test_names_neither_clash_nor_leave_the_folder(tmp_path):
    tensors = {name: np.array(i) for i, name in enumerate(["../a", ".._a", "a", "a.mask", "a.@mask", ""])}
    save_tensors(tmp_path / "dump", tensors)
    assert load_tensors(tmp_path / "dump") == tensors
    assert [path.name for path in tmp_path.iterdir()] == ["dump"]


def test_saving_again_drops_an_old_mask(tmp_path):
    save_tensors(tmp_path, {"g": np.ma.masked_all(3)})
    save_tensors(tmp_path, {"g": np.ones(3)})
    assert type(load_tensors(tmp_path)["g"]) is np.ndarray


def test_inputs_are_narrowed_and_goldens_are_not(tmp_path):
    values = np.asfortranarray(np.linspace(0, 1, 6).reshape(2, 3))
    for stored in (values, values.astype(">f8"), values.reshape(-1)):
        np.save(tmp_path / "x.npy", stored)
        assert bits(read_tensor(tmp_path / "x.npy", (2, 3), FP16)) == bits(values.astype(np.float16))
        assert bits(read_golden(tmp_path / "x.npy", (2, 3), FP16)) == bits(values)
    for wide in (values, values.astype(np.float32)):
        wide.tofile(tmp_path / "g.bin")
        assert bits(read_golden(tmp_path / "g.bin", (2, 3), FP16)) == bits(wide)
        with pytest.raises(ValueError, match="takes 12 in fp16"):
            check_tensor_file(tmp_path / "g.bin", (2, 3), FP16, golden=False)


@pytest.mark.parametrize("name", ["bf16", "fp8_e4m3", "int4"])
def test_what_numpy_saves_of_ml_dtypes_is_read(tmp_path, name):
    values = any_bits((5,), DTYPES[name])
    np.save(tmp_path / "x.npy", values)
    assert bits(read_tensor(tmp_path / "x.npy", (5,), DTYPES[name])) == bits(values)


def cut_short(path):
    np.save(path, np.zeros((2, 3)))
    path.write_bytes(path.read_bytes()[:-1])


@pytest.mark.parametrize(
    ("file", "write", "complaint"),
    [
        ("x.npy", lambda path: None, "No such file"),
        ("x.npy", lambda path: path.mkdir(), "Is a directory"),
        ("x.pt", lambda path: path.touch(), "must end in .npy"),
        ("x.npy", lambda path: path.touch(), "no .npy header"),
        ("x.npy", lambda path: path.write_bytes(b"\x93NUMPY\x01\x00\x04\x00{'a\n"), "damaged"),
        ("x.npy", cut_short, "cut short"),
        ("x.npy", lambda path: np.save(path, np.full((2, 3), None)), "Python objects"),
        ("x.npy", lambda path: np.save(path, np.zeros((3, 2))), r"holds the shape \[3, 2\]"),
        ("x.npy", lambda path: np.save(path, np.zeros((2, 3), complex)), "complex128"),
        ("x.npy", lambda path: np.save(path, np.zeros((2, 3), BF16.numpy)), "cannot be read as fp16"),
        ("x.bin", lambda path: path.write_bytes(bytes(13)), "has 13 bytes"),
    ],
)
def test_bad_files_are_refused_by_name(tmp_path, file, write, complaint):
    write(path := tmp_path / file)
    for use in (read_tensor, read_golden, lambda *arguments: check_tensor_file(*arguments, golden=True)):
        with pytest.raises(ValueError, match=complaint) as refusal:
            use(path, (2, 3), FP16)
        assert str(path) in str(refusal.value)
