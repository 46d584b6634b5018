import pytest

from fenlei.classic.methods import method_named
from fenlei.classic.methods.svm import SvmSettings
from fenlei.errors import TrainingError


@pytest.mark.parametrize(
    "given",
    [
        ["kernel=rbf", "C=1000"],
        [" Kernel = RBF ", "c=1e3", "gamma=auto"],
        ["kernel＝rbf", "C=5", "C=１０００"],
        {"kernel": "rbf", "C": 1000, "gamma": None},
    ],
)
def test_settings_as_people_type_them(given):
    assert SvmSettings.parse(given) == SvmSettings(kernel="rbf", C=1000.0)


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
        ("forest", "k=1", "Choose one of: aram, knn"),
    ],
)
def test_a_bad_setting_names_the_way_out(name, setting, message):
    with pytest.raises(TrainingError, match=message):
        method_named(name).parse_settings([setting])


def test_values_given_in_python_are_checked_too():
    with pytest.raises(TrainingError, match="degree"):
        SvmSettings(degree=True)


def test_the_suited_norm_goes_with_the_distance():
    chosen = [("aram", []), ("knn", ["distance=l1"]), ("knn", []), ("svm", [])]
    norms = [method_named(name).parse_settings(given).suited_norm for name, given in chosen]
    assert norms == ["l1", "l1", "l2", "l2"]
