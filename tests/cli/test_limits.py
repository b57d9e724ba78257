"""Input that asks for too much is refused at once, under a cap on memory and processor time."""

import resource
import struct

import pytest
from support import NO_FIGURES, REFERENCE, refused, write

pytestmark = pytest.mark.slow  # the sanitizers cannot start under a cap on memory


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def numbered(form, count):
    return "".join(form.format(i=i, next=i + 1) for i in range(count))


EVENTS = "subject,trial,epoch,onset,seen,payoff,action\n"
FILES = {
    "aliases.yaml": "a0: &a0 [1, 1]\n" + numbered("a{next}: &a{next} [*a{i}, *a{i}]\n", 60),
    "deep.yaml": "a: " + "[" * 200_000,
    "keys.yaml": numbered("k{i}: 1\n", 100_000),
    "joint.yaml": "epochs: 2\nmodalities: {m: 2}\nfactors:\n" + numbered("  f{i}: 10\n", 30),
    "fine.csv": "time,unit\n" + numbered("{i}e-9,1\n", 64),
    "late.csv": EVENTS + "p,1,1,80000,waiting,none,left\n",
}


@pytest.mark.parametrize(
    "line, says",
    [
        ("run anhedonia --set agent.depth=30", "2.06e+14 policies and the limit is 65536"),
        ("run anhedonia --set agents=1000000000", "from 1 to 1000000"),
        ("run aliases.yaml", "with its aliases this holds more than the limit"),
        ("run deep.yaml", "deeper than the limit of 64"),
        ("run keys.yaml", "limit of 10000 keys"),
        ("solve joint.yaml", "1e+30 joint states"),
        ("solve tmaze-model --trials 1000000", "lower --trials"),
        ("lfp fine.csv", "needs a filter of 1.65e+09 samples"),
        ("plot fine.csv --width 1200 --height 1200 --dpi 1200 --threads 1", "pixels"),
        (
            "predict reversal-model --events late.csv --threads 1 --set lfp.step_ms=1",
            "over 16777216 samples",
        ),
    ],
)
def test_past_a_limit(line, says):
    for name in FILES.keys() & line.split():
        write(name, FILES[name])
    refused(*line.split(), says=says, preexec_fn=cap)


def test_a_huge_file_is_not_read():
    with open("huge.csv", "wb") as huge:
        huge.truncate(2 << 30)
    refused("bold", "huge.csv", says="larger than the limit of 1024 MB", preexec_fn=cap)


def test_many_people_are_matched_in_linear_time():
    count = 90_000
    write("events.csv", EVENTS + numbered("p{i},1,1,1,waiting,none,left\n", count + 1))
    write("people.csv", "subject,group\n" + numbered("p{i},a\n", count))
    line = "predict reversal-model --events events.csv --participants people.csv"
    refused(*line.split(), *NO_FIGURES, says=f"'p{count}' is not in people.csv", preexec_fn=cap)


def test_a_damaged_size_in_a_mat_file_is_not_believed():
    data = (REFERENCE / "spm/doom9_single_v6.mat").read_bytes()
    scalar = struct.pack("<6I", 6, 1, 5, 8, 1, 1)
    assert scalar in data
    write("damaged.mat", data.replace(scalar, struct.pack("<6I", 6, 1, 5, 8, 40_000, 40_000), 1))
    refused("solve", "damaged.mat", says="cut short or damaged", preexec_fn=cap)
