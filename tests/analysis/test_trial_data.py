import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurosim.analysis import trial_data
from neurosim.analysis.trial_data import read_trials
from neurosim.core.errors import InputError

SEARCH = {"task": ("feature", "conjunction", "2-vs-5"), "set_size": (3, 6), "present": (0, 1)}
CUEING = {"soa_ms": (100, 1000, 2500), "valid": (0, 1)}
HEADER = "subject,soa_ms,valid,correct,rt_ms\n"
CLEAN = HEADER + "7,100,1,1,412.5\n8,1001,0,0,1250\n"
ROWS = [["7", 100, 1, 1, 412.5], ["8", 1001, 0, 0, 1250.0]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("trials") / "trials.csv"

    def read(text, design=CUEING, encoding="utf-8", **options):
        path.write_bytes(text.encode(encoding))
        return read_trials(path, design, **options)

    return read


def test_a_clean_table_keeps_its_lines_and_gets_its_types(read):
    trials = read("A title\n\n" + CLEAN)
    assert trials.to_numpy().tolist() == ROWS
    assert list(trials) == HEADER.strip().split(",")
    assert list(trials.index) == [4, 5]
    assert [kind.kind for kind in trials.dtypes[1:]] == list("iiif")


SAVED = {
    "German Excel": (
        "sep=;\r\nVP;SOA [ms];Valid;Correct;RT (s)\r\n"
        "7;100;WAHR;WAHR;0,4125\r\n8;1001;FALSCH;FALSCH;1,25\r\n;;;;\r\n",
        0,
    ),
    "PsychoPy": (
        "start.rt,soa_s,valid,resp.corr,resp.rt,participant,\n3.2,,,,,7,\n"
        ",0.1,1.0,1,0.4125,7,\n,0.1,1.0,0,None,7,\n,1.001,0.0,0,[1.25],8,\n",
        2,
    ),
    "OpenSesame": (
        "acc,avg_rt,correct,response,response_time,soa,subject_nr,subject_parity,valid\n"
        "100,412,1,z,412.5,100,7,odd,yes\n50,1706,0,None,3000,100,7,odd,yes\n"
        "0,1250,0,m,1250,1001,8,even,no\n",
        1,
    ),
    "jsPsych": (
        '"rt","stimulus","subject_id","soa","valid","correct"\n"5210","<p>Hi,\nthere</p>","7",,,\n'
        '"null","+","7","100","valid",""\n"412.5","x","7","100","valid","true"\n'
        '"1250","x","8","1001","invalid","false"\n',
        2,
    ),
    "E-Prime": (
        "Subject\tSOA\tValid\tStim.ACC\tStim.RT\n"
        "7\t100\tCued\t1\t412.5\n7\t100\tCued\t0\t0\n8\t1001\tUncued\t0\t1250\n",
        1,
    ),
    "write.csv": (
        '"","observer","soa..ms.","valid","correct","rt..s."\n"1",7,100,TRUE,"correct",0.4125\n'
        '"2",7,100,TRUE,NA,NA\n"3",8,1001,FALSE,"Error",1.25\n',
        1,
    ),
    "write.table": (
        '"subject" "soa_ms" "valid" "correct" "rt_ms"\n"1" 7 100 1 1 412.5\n"5" 8 1001 0 0 1250\n',
        0,
    ),
}


@pytest.mark.parametrize("program", SAVED)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_programs_files_read_as_the_clean_one(read, program, encoding):
    text, left_out = SAVED[program]
    trials = read(text, encoding=encoding)
    assert trials.to_numpy().tolist() == ROWS
    assert trials.attrs["left_out"] == left_out


@given(
    st.lists(
        st.tuples(
            st.sampled_from(SEARCH["task"]),
            st.integers(1, 99),
            st.integers(0, 1),
            st.integers(0, 1),
            st.none() | st.integers(100, 9000),
        ),
        max_size=8,
    ),
    st.sampled_from([("0", "1"), ("FALSE", "True"), ("no", "Yes"), ("0.0", "1.0")]),
    st.sampled_from([str, str.upper, lambda word: word.replace("-", " ")]),
    st.sampled_from([("rt_ms", 1), ("RT (s)", 1000)]),
    st.sampled_from(";\t,"),
)
def test_any_spelling_gives_back_the_trials(read, rows, flags, spell, timing, separator):
    rows = [("feature", 3, 1, 1, 500), *rows]
    lines = [["Task", "Set size", "present", "correct", timing[0]]] + [
        [
            spell(task),
            str(size),
            flags[present],
            flags[correct],
            f"{rt / timing[1]}" if rt else "NA",
        ]
        for task, size, present, correct, rt in rows
    ]
    text = "\n".join(map(separator.join, lines))
    trials = read(text.replace(".", ",") if separator == ";" else text, SEARCH)
    assert list(trials.itertuples(name=None)) == [
        (line, "1", *row) for line, row in enumerate(rows, 2) if row[-1]
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN + "8,100,2,1,500", {}, r"line 4: valid is '2'; write 1 for yes and 0 for no"),
        (CLEAN + "8,100,-1,1,500", {}, "line 4: valid is '-1'"),
        (CLEAN + "8,100,1,0.1,500", {}, "line 4: correct is '0.1'"),
        (CLEAN + "8,100,1,,500", {}, "line 4: correct is ''"),
        (CLEAN + "8,,1,1,500", {}, "line 4: soa_ms is ''"),
        (CLEAN + "8,100,1,1,fast", {}, "line 4: rt_ms is 'fast'"),
        (CLEAN + ",100,1,1,500", {}, "line 4: subject is ''; name the observer"),
        (HEADER + "7,100,1,1,412,5\n", {}, "line 2 has 6 cells"),
        (HEADER, {}, "has no trial with a time"),
        ("soa,valid,correct,rt\n100,1,1,0.5", {}, "line 2: rt is '0.5'.*--column rt_s=rt"),
        ("soa,valid,correct,rt\n0.1,1,1,500", {}, "line 2: soa is '0.1'.*--column soa_s=soa"),
        ("soa (frames),valid,correct,rt\n6,1,1,500", {}, "unit of 'soa .frames.' is not"),
        ("soa,correct,rt\n100,1,500", {}, "--column valid=HEADING, or .* --condition valid=VALUE"),
        ("soa,valid,rt\n100,1,500", {}, "no column correct.*--column correct=HEADING$"),
        ("soa,valid,correct,a.rt,b.rt\n100,1,1,1,2", {}, "may be any of .'a.rt', 'b.rt'.; choose"),
        (CLEAN, {"columns": {"vaild": "valid"}}, "did you mean 'valid'"),
        (CLEAN, {"columns": {"rt_ms": "rt_mss"}}, "did you mean 'rt_ms'"),
        (CLEAN, {"columns": {"rt_ms": "rt_ms", "rt_s": "rt_ms"}}, "two columns are named"),
        (CLEAN, {"fixed": {"vaild": "1"}}, "unknown condition 'vaild'"),
        (CLEAN, {"fixed": {"valid": "2"}}, "valid is '2'; give 0 or 1"),
        (CLEAN, {"fixed": {"soa_ms": "long"}}, "give a number such as 100"),
        (CLEAN, {"fixed": {"valid": "1"}}, "line 3: valid is '0'.*selects no trials"),
    ],
)
def test_a_fault_is_named_with_its_remedy(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_words_are_the_designs_own(read):
    text = "task,set_size,present,correct,rt\n{},4.5,absent,1,500"
    with pytest.raises(InputError, match=r"line 2: .*did you mean 'conjunction'\?"):
        read(text.format("conjuction"), SEARCH)
    with pytest.raises(InputError, match="did you mean 'feature'"):
        read(text.format("response"), SEARCH, fixed={"task": "featur"})
    trials = read(text.format("response"), SEARCH, fixed={"task": "2 VS 5"})
    assert trials.to_numpy().tolist() == [["1", "2-vs-5", 4.5, 0, 1, 500]]
    cues = read("cue,correct,rt\nNone,1,500\n+,1,500\n-,1,500", {"cue": ("none", "+", "-")})
    assert list(cues.cue) == ["none", "+", "-"]


def test_the_user_names_columns_and_their_units(read):
    text = "who,gap,error,rt,time\n7,0.1,0,9,0.4125\n8,1.001,1,9,1.25"
    columns = {"subject": "WHO", "soa_s": "gap", "correct": "error", "rt_s": "time"}
    trials = read(text, columns=columns, fixed={"valid": "invalid"})
    assert trials.to_numpy().tolist() == [["7", 100, 0, 1, 412.5], ROWS[1]]


def test_observers_are_never_pooled_in_silence(read, caplog):
    text = "soa,valid,correct,rt,subject_nr,{}\n" + "100,1,1,500,0,a\n100,1,1,500,0,b\n" * 2
    assert list(read(text.format("Participant ID")).subject) == list("abab")
    assert set(read(text.format("participant"), fixed={"subject": "all"}).subject) == {"all"}
    assert not caplog.text
    assert set(read(text.format("ID")).subject) == {"0"}
    assert "--column subject=ID" in caplog.text


def test_a_dataframe_reads_as_its_file(read):
    frame = pd.read_csv(io.StringIO(CLEAN + "8,100,,,\n")).astype({"subject": float})
    trials = read_trials(frame.set_index("subject"), CUEING)
    pd.testing.assert_frame_equal(trials, read(CLEAN))
    assert trials.attrs["left_out"] == 1
    with pytest.raises(InputError, match=r"DataFrame.*line 3: valid is '2'"):
        read_trials(frame.assign(valid=[1, 2, 1]), CUEING)


def test_a_table_that_is_too_large_is_refused_unread(read, monkeypatch):
    with pytest.raises(InputError, match="over 1,000,000 lines"):
        read(HEADER + "x\n" * 1_000_000)
    with pytest.raises(InputError, match="over 1,000,000 rows"):
        read_trials(pd.DataFrame(index=range(1_000_001)), CUEING)
    monkeypatch.setattr(trial_data, "MOST_BYTES", len(CLEAN) - 1)
    with pytest.raises(InputError, match=r"is over \d+ MB"):
        read(CLEAN)


@pytest.mark.parametrize(("name", "design"), [("search", SEARCH), ("cueing", CUEING)])
def test_published_trials_read_as_pandas_reads_them(shared, name, design):
    path = shared / "trials" / f"{name}.csv"
    expected = pd.read_csv(path, dtype={"subject": str}).query("rt_ms > 0")
    assert read_trials(path, design).to_numpy().tolist() == expected.to_numpy().tolist()


def test_words_that_differ_only_in_punctuation_are_kept_apart():
    design = {"cue": ("A+", "A-", "+45")}
    saved = pd.DataFrame({"cue": ["A-", "A+", "'+45"], "correct": 1, "rt_ms": 500})
    assert read_trials(saved, design).cue.tolist() == ["A-", "A+", "+45"]
    with pytest.raises(InputError, match="line 2"):
        read_trials(saved.assign(cue="a"), design)
