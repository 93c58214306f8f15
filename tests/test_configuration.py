"""The configuration file and the shipped profiles."""

import tomllib

import msgspec
import pytest

from appliance.configuration import Configuration, load_configuration
from appliance.options import Options
from appliance.service.errors import ConfigurationError
from tests.support.daemon_process import ROOT

PROFILES = ROOT / "firmware_config"


def test_the_commented_defaults_are_the_defaults_and_name_every_key():
    text = (PROFILES / "default.toml").read_text()
    assert load_configuration(PROFILES / "default.toml") == Configuration()
    manual = (ROOT / "docs" / "configuration.md").read_text()
    for section, keys in msgspec.to_builtins(Configuration()).items():
        for key in keys if section != "version" else ():
            assert f"{key} = " in text
            assert f"`{section}.{key}`" in manual


@pytest.mark.parametrize("name", ["cpu-kiosk.toml", "gpu-box.toml"])
def test_a_profile_loads(name):
    written = tomllib.loads((PROFILES / name).read_text())
    assert load_configuration(PROFILES / name).paths.state == written["paths"]["state"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[worker]\nthread = 2", ["`worker.thread`", "did you mean `worker.threads`"]),
        ("[server]\nmemory_mb = 2", ["`server.memory_mb`", "did you mean `worker.memory_mb`"]),
        ("[wroker]", ["`wroker`", "did you mean `worker`"]),
        ("[server]\nzzz = 1", ["`server.zzz`", "bind, keys_on_loopback"]),
        ("[worker]\nbackend = 'openvino'", ["`worker.backend`", "'ov'"]),
        ("[worker]\nthreads = 'two'", ["`worker.threads`", "a whole number"]),
        ("[review]\nenabled = 'yes'", ["`review.enabled`", "true or false"]),
        ("[review]\nenabled = True\n", ["`enabled`", "line 2", "lower case"]),
        ("[server]\nbind = ['a']\nbind = ['b']\n", ["`bind` is set twice"]),
        ("[server]\nbind = 'tcp://127.0.0.1:1'", ["`server.bind`", "a list"]),
        ("[server]\nbind = ['tcp://127.0.0.1:72430']", ["`server.bind`", "65535"]),
        ("[queue]\nmax_jobs = 0", ["`queue.max_jobs`", ">= 2"]),
        ("[server]\nbind = ['localhost:1']", ["`server.bind`", "tcp://127.0.0.1"]),
        ("[options]\nformulas = 'none'", ["`options.formulas`", "'off'"]),
        ("version = 2", ["`version`"]),
        ("[worker\n", ["not valid TOML", "line 1"]),
    ],
)
def test_a_mistake_is_named_with_its_file_and_the_likely_intention(tmp_path, text, words):
    (path := tmp_path / "site.toml").write_text(text)
    with pytest.raises(ConfigurationError) as refusal:
        load_configuration(path)
    for word in [str(path), *words]:
        assert word in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_works(tmp_path, encoding):
    text = "# 前台\r\n[paths]\r\nbundle = '模型'\r\n"
    (path := tmp_path / "site.toml").write_bytes(text.encode(encoding))
    assert load_configuration(path).paths.bundle == str(tmp_path / "模型")


def test_a_job_overrides_the_sites_options():
    site = Configuration(options=Options(formulas="off", locale="de_DE"))
    assert site.job_options({"formulas": "display"}) == Options(locale="de_DE")
