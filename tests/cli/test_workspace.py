from pathlib import Path


def test_init_says_what_to_do_next_and_a_stage_runs(run, monkeypatch):
    assert "has no params.yaml" in run("stage", "designs", status=2)
    printed = run("init", "my lab", "--printer", "Form 3L", "--resin", "Grey")
    assert "cd 'my lab'" in printed
    assert "dvc add data/photos/form-3l-grey" in printed
    monkeypatch.chdir("my lab")
    assert "needs no change" in run("init")
    assert "15 designs" in run("stage", "designs")
    assert "holds no photos" in run("stage", "segment", "form-3l-grey", status=2)


def test_copy_harms_neither_its_source_nor_another_folder(run):
    for name in ("source/a", "other/b"):
        Path(name).parent.mkdir()
        Path(name).write_text(name)
    run("copy", "source", "copy")
    run("copy", "source", "copy")
    assert Path("copy/a").read_text() == "source/a"
    assert "holds other files" in run("copy", "source", "other", status=2)
    assert "lies inside" in run("copy", "source", "source/inner", status=2)
    assert "would replace the input" in run("copy", "source/a", "source/a", status=2)
    assert "no such file" in run("copy", "missing", "x", status=2)
