"""What a run of hashgrove-bench measured, and the stated baselines that it is held against."""

import json
from collections.abc import Iterable
from pathlib import Path

Counters = dict[str, float]

# No registry offers wolfSSL with these schemes. Version 5.9.4 took these seconds for a key on one Zen 3 core.
WOLFSSL = "wolfSSL (stated)"
WOLFSSL_BARE_RATE = 50e6
WOLFSSL_SECONDS = {
    "XMSS-SHA2_10_256": 0.279,
    "LMS_SHA256_H10_W4": 0.063,
    "LMS_SHA256_H10_W8": 0.493,
    "SLH-DSA-SHA2-128s": 0.033,
    "SLH-DSA-SHAKE-128s": 0.040,
    "XMSS-SHAKE256_10_256": 1.665,
    "XMSS-SHA2_10_512": 2.722,
}

# NIST's categories. XMSS and LMS with n = 32 have none assigned, and are as strong as the hashes of category 5.
SECURITY_LEVELS = {
    "SLH-DSA-SHA2-128s": 1,
    "SLH-DSA-SHA2-128f": 1,
    "Falcon-512": 1,
    "ML-DSA-44": 2,
    "SLH-DSA-SHA2-192s": 3,
    "SLH-DSA-SHA2-192f": 3,
    "ML-DSA-65": 3,
    "SLH-DSA-SHA2-256s": 5,
    "SLH-DSA-SHA2-256f": 5,
    "ML-DSA-87": 5,
    "Falcon-1024": 5,
    "XMSS-SHA2_10_256": 5,
    "LMS_SHA256_H10_W4": 5,
}

RUN_SETTINGS = ("iterations:", "min_time:", "repeats:", "real_time", "manual_time")


def distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))


class Results:
    def __init__(self, path: Path) -> None:
        run = json.loads(path.read_text(encoding="utf-8"))
        self.context: dict[str, str] = run["context"]
        self.failures: list[str] = []
        self._counters: dict[str, Counters] = {}
        for result in run["benchmarks"]:
            name = "/".join(part for part in result["name"].split("/") if not part.startswith(RUN_SETTINGS))
            if result.get("error_occurred"):
                self.failures.append(f"{name}: {result['error_message']}")
            elif result["run_type"] == "iteration" and not result.get("skipped"):
                counters = {key: value for key, value in result.items() if isinstance(value, int | float)}
                earlier = self._counters.get(name)
                if earlier is None or counters["real_time"] < earlier["real_time"]:
                    self._counters[name] = counters

    def under(self, prefix: str) -> dict[str, Counters]:
        """The best repetition of each benchmark there, by the rest of its name."""
        return {name.removeprefix(prefix): each for name, each in self._counters.items() if name.startswith(prefix)}

    def bare_rates(self) -> dict[str, float]:
        """Compressions a second, by back end."""
        rates: dict[str, float] = {}
        for name, counters in self.under("bare/").items():
            backend = name.split("/")[0]
            rates[backend] = max(rates.get(backend, 0), counters["compressions"])
        return rates

    def tree_rates(self) -> dict[str, dict[str, float]]:
        """Work a second, by back end and set, in the best variant and size."""
        rates: dict[str, dict[str, float]] = {}
        for name, counters in self.under("trees/").items():
            backend, _variant, set_name, _size = name.split("/")
            of_backend = rates.setdefault(backend, {})
            of_backend[set_name] = max(of_backend.get(set_name, 0), counters["work"])
        return rates

    def key_rates(self) -> dict[str, dict[str, float]]:
        """Keys a second on one core, by set and generator. Ours is the first."""
        rates: dict[str, dict[str, float]] = {}
        for set_name, ours in self.under("keygen/batch/").items():
            of_set = rates[set_name] = {"hashgrove": ours["keys_per_s_1_thread"]}
            if set_name in WOLFSSL_SECONDS:
                of_set[WOLFSSL] = ours["bare_per_s"] / WOLFSSL_BARE_RATE / WOLFSSL_SECONDS[set_name]
            if openssl := self.under("schemes/OpenSSL/").get(set_name):
                of_set["OpenSSL"] = 1e3 / openssl["keygen_ms"]
            for name, counters in self.under("peers/").items():
                if name.endswith("/" + set_name):
                    of_set[name.removesuffix("/" + set_name)] = counters["keys_per_s"]
        return rates

    def by_threads(self) -> dict[int, Counters]:
        """Empty without the run on one thread, which the others are held against."""
        runs = {int(name.rsplit("/", 1)[1]): counters for name, counters in self.under("threads/").items()}
        return runs if 1 in runs else {}

    def stateful(self) -> dict[str, Counters]:
        ours = self.under("schemes/hashgrove/")
        return {
            f"HSS {name}" if "," in name else name: counters
            for name, counters in ours.items()
            if "first_sign_ms" in counters
        }

    def by_security_level(self) -> list[tuple[str, str, Counters]]:
        """Each scheme's name, the implementation that stands for it, and its counters."""
        return [
            (scheme, name.split("/")[0], counters)
            for scheme in SECURITY_LEVELS
            for name, counters in self.under("schemes/").items()
            if name.endswith("/" + scheme) and not name.startswith("OpenSSL/SLH-DSA")
        ]

    def slh_dsa(self) -> dict[str, tuple[Counters, Counters]]:
        """Ours and OpenSSL's."""
        openssl = self.under("schemes/OpenSSL/")
        return {
            name: (ours, openssl[name]) for name, ours in self.under("schemes/hashgrove/").items() if name in openssl
        }
