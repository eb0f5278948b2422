from runner.worker.source_lines import quote


def test_the_named_lines_are_marked_among_their_neighbours(tmp_path):
    path = tmp_path / "k.cpp"
    path.write_text("\r\n".join(f"line{number};\f" for number in range(1, 12)))
    assert quote([(str(path), 11), (str(path), 1), (str(tmp_path / "gone.cpp"), 3)]).split("\n") == [
        *(str(path), ">  1 | line1;", "   2 | line2;", "   3 | line3;"),
        *("  ...", "   9 | line9;", "  10 | line10;", "> 11 | line11;"),
    ]
    assert quote([(str(path), 99)]) is None
