import pytest

from runner.cases.sources.csv_file import read_shapes
from runner.errors import ConfigError

DEFAULTS = {"batch": 1, "head_dim": 64, "eps": 1e-6, "mode": "fast", "flip": False, "dims": [0]}


def read(project, content):
    return read_shapes(project.write("s.csv", content), DEFAULTS)


@pytest.mark.parametrize(
    "content",
    [
        "batch,head_dim,eps\n2,1280,0.5\n",
        "\ufeffbatch,head_dim,eps\r\n2,1280,0.5",
        "sep=;\nbatch;head_dim;eps\n2;1 280;0,5\n",
        "batch\thead_dim\teps\n2\t1280\t5E-01\n".encode("utf-16"),
        "形状表,,\n\n BATCH , Head Dim ,Eps\n,,\n 2 , 1280.0 , .5 \n\n".encode("gbk"),
        "batch，head_dim，eps\n２，１２８０，０.５\n",
        ",batch,head_dim,eps\n0,2,1280,0.5\n",
        "#,batch,head_dim,eps\n1,2,1280,0.5\n",
        "# batch,head_dim,eps\n2.0e+00,1.28e+03,5.0e-01\n",
        "# batch, then the rest\nbatch,head_dim,eps,\n#9,9,9\n2,1280,0.5,\nbatch,head_dim,eps,\n",
        'batch,Notes,head_dim,eps,备注\n2,"big, slow",1280,0.5\n',
        "```csv\nbatch,head_dim,eps\n2,1280,0.5\n```\n",
    ],
)
def test_tables_as_people_save_them(project, content):
    assert repr(read(project, content)) == repr([{"batch": 2, "head_dim": 1280, "eps": 0.5}])


@pytest.mark.parametrize(
    ("content", "batches"),
    [
        ('batch,note\n1,"two\nlines"\n2,5" disk\n3,7', [1, 2, 3]),
        ('note,batch\n"two\nlines",1\n"#2 long",2\n# off,3\n#remark', [1, 2]),
        ('batch,note\n1, 024\n2,"512"', [1, 2]),
        ("batch,head_dim,note\n1,512,a\n#2,512,b\n3,256", [1, 3]),
    ],
)
def test_notes_cost_no_row(project, content, batches):
    assert [row["batch"] for row in read(project, content)] == batches


def test_other_types_and_empty_cells(project):
    rows = read(project, 'mode,flip,dims,batch\n007,Yes,"[1, 2]",\n,0,(),3\n')
    assert rows == [{"mode": "007", "flip": True, "dims": [1, 2]}, {"flip": False, "dims": [], "batch": 3}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("batch,head_dm\n1,2", ":1: column 'head_dm' .*Did you mean 'head_dim'"),
        ("batch,impl\n1,fast", ":1: .*Set it with `impls`"),
        ("batch,Batch\n1,2", ":1: .*twice"),
        ("batch,eps\n1,2\n#N/A,2", ":3: column 'batch': '#N/A' is not a number"),
        ("batch,eps\n10³,2", ":2: .*not a number"),
        ("batch,eps\nNaN,2", ":2: .*whole number"),
        ("batch;eps\n1.024;2", ":2: .*thousands or a fraction"),
        ('batch,eps\n"1,024",2', ":2: .*thousands or a fraction"),
        ("batch,eps\n1,512,2", ":2: '2' stands under no column"),
        ("batch,note\n8,a\n1,024", ":3: '1,024' may be one number or two"),
        ("batch,note\n1,536", ":2: '1,536' may be one"),
        ("batch,mode\n1,536", ":2: '1,536' may be one"),
        ("batch,head_dim\n1,024,", ":2: '1,024' may be one"),
        ("batch,head_dim,note\n1,536,64", ":2: '1,536' may be one"),
        ("eps,note\n0,5", ":2: '0,5' may be one"),
        ('batch,note\n1,"a\n2,b\n3,c', ":2: opens a quote"),
        ('batch,note\n1,"a\n2,"b\n3,c', ":2: opens a quote"),
        ('batch;mode\n1;a\n2;"b\n3;c"', ":3: opens a quote"),
        ('batch,note\n1,a\n#2,"b\n3,c"', ":3: opens a quote"),
        pytest.param('batch,note\n1,"a\n' + "2,b\n" * 40_000, ":2: opens a quote", id="long quote"),
        ("note,batch\n#1 decode,128\nlast,2", ":2: '#1 decode' may start a row or a comment"),
        ("name,batch\n#big,128\nlast,2", ":2: '#big' may start a row"),
        pytest.param("batch\n" + "1\n" * 1_100_000, ": has over 1,000,000 rows", id="rows"),
        pytest.param("batch\n1" + "\n" * 2_100_000, ": has over .* 2,000,000 lines", id="lines"),
        pytest.param("batch\n1" + "," * 200_000, ":2: is over 100,000 characters", id="line"),
        ("batch,,eps\n1,5,2", ":2: '5' stands under no column"),
        ("batch,eps\n1", ":2: has 1 of 2 cells"),
        ("flip\n2", ":2: .*true or false"),
        ("dims\n3", ":2: .*not a list"),
        ("batch,eps\n", ": has a header but no rows"),
        ("1,2\n", ": no line names a parameter"),
        ("", ": no line names a parameter"),
    ],
)
def test_refuses(project, content, message):
    with pytest.raises(ConfigError, match=rf"s\.csv{message}"):
        read(project, content)
