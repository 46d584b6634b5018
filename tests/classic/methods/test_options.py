import numpy as np
import pytest

from fenlei.classic.choice import Choice
from fenlei.classic.methods.options import split_setting
from fenlei.classic.methods.svm import SvmOptions
from fenlei.errors import TrainingError


def typed(name, *settings):
    return Choice.parse(name, dict(map(split_setting, settings))).options


@pytest.mark.parametrize(
    "given",
    [
        ["kernel=rbf", "C=1000"],
        [" Kernel = RBF ", "c=1e3", "gamma=auto"],
        ["kernel＝rbf", "C=5", "C=１０００"],
        ["kernel=rbf", "C=+.1e4", "degree=03"],
    ],
)
def test_settings_as_people_type_them(given):
    assert typed("svm", *given) == SvmOptions(kernel="rbf", C=1000.0)


@pytest.mark.parametrize(
    ("name", "setting", "message"),
    [
        ("knn", "k", "Write it as key=value"),
        ("knn", "kk=3", "no setting 'kk'. It has: k, distance"),
        ("knn", "k=0", "a whole number from 1 up to 10000, or auto"),
        ("knn", "k=2.5", "k can't be '2.5'"),
        ("knn", "distance=far", "one of: cosine, euclidean, l1"),
        ("aram", "rho-a=1.5", "a number from 0 up to 1"),
        ("aram", "beta_a=0", "a number above 0 up to 1"),
        ("aram", "voters=auto", "a whole number"),
        ("aram", "match_tracking=maybe", "true or false"),
        ("svm", "C=nan", "C can't be 'nan'"),
        ("svm", "C=inf", "C can't be 'inf'"),
        ("svm", "C=", "C can't be ''"),
        ("forest", "k=1", "Choose one of: linear, aram, knn"),
    ],
)
def test_a_bad_setting_names_the_way_out(name, setting, message):
    with pytest.raises(TrainingError, match=message):
        typed(name, setting)


def test_values_given_in_python_are_checked_too():
    assert SvmOptions(C=np.float32(0.1), degree=np.int64(2)) == SvmOptions(C=0.1, degree=2)
    with pytest.raises(TrainingError, match="degree"):
        SvmOptions(degree=True)


def test_the_suited_norm_goes_with_the_distance():
    chosen = [("aram", []), ("knn", ["distance=l1"]), ("knn", []), ("svm", [])]
    norms = [typed(name, *given).suited_norm for name, given in chosen]
    assert norms == ["l1", "l1", "l2", "l2"]
