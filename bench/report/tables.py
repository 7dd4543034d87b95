"""Each function gives one table in Markdown, or nothing if its benchmarks did not run."""

from collections.abc import Sequence

from .results import SECURITY_LEVELS, WOLFSSL, Counters, Results, distinct

OPERATIONS = ("keygen", "sign", "verify")

# The tables that only list counters: the start of their benchmarks' names, and each counter's heading.
LISTS = {
    "keygen/default": {
        "default_keys_per_s": "keys a second, by default",
        "sample_keys_per_s": "with `--check sample`",
        "times_as_long": "the default takes, times as long",
    },
    "keygen/tall": {
        "threads": "threads",
        "default_seconds": "seconds by default",
        "seconds": "with `--check sample`",
        "peak_MB": "peak MB",
    },
    "passphrase/derive": {"seconds": "seconds for one derivation"},
    "big/ranks_against_threads": {"median_ratio": "the ranks' rate, as a percentage of the threads'"},
    "big/a_million_keys": {
        "seconds": "seconds for a million keys",
        "times_a_tenth": "times as long as 100,000 keys",
        "seconds_built_twice": "seconds with `--check twice`",
        "peak_MB": "peak MB",
        "seconds_to_find_complete": "seconds for `keygen` to find the batch complete",
        "check_seconds": "seconds for `check` to read every record",
    },
    "big/a_statement": {
        "seconds": "seconds for a million keys without a maker",
        "percent_added": "per cent that a maker adds",
        "peak_MB": "peak MB with a maker",
        "check_seconds": "seconds for `check --maker`",
        "check_peak_MB": "its peak MB",
    },
    "big/requests": {
        "seconds": "seconds for 10,000 requests",
        "times_bare": "times as long as their bare signatures",
        "peak_MB": "peak MB",
    },
    "big/all_but_hashing": {"median_keys_per_s": "keys a second, median", "least_keys_per_s": "in the slowest run"},
    "python/make_batch": {
        "keys_per_s": "keys a second",
        "median_percent": "per cent of the command's rate, median",
        "least_percent": "in the worst pair",
    },
    "python/list_keys": {
        "seconds": "seconds to iterate over a million keys",
        "command_seconds": "seconds for `hashgrove list`",
        "peak_MB": "peak MB of the whole interpreter",
    },
    "signing/command": {"first_s": "seconds for the first signature", "next_s": "for the next"},
    "signing/start": {"cpu_ms": "`sign`, CPU ms", "openssl_cpu_ms": "`openssl dgst`", "times_as_long": "ratio"},
    "signing/sign": {
        "default_ms_1_thread": "ms by default, 1 thread",
        "default_ms_2_threads": "2 threads",
        "together_ms_2_threads": "2 threads, many together",
        "ms_1_thread": "ms built once, 1 thread",
        "ms_2_threads": "2 threads",
        "scaling": "scaling",
        "ms_openssl": "OpenSSL's ms",
        "times_openssl": "times as fast as OpenSSL",
        "times_scaled_sphincsplus": "as sphincsplus (stated)",
    },
    "signing/verify": {
        "ms": "ms",
        "times_openssl": "times as fast as OpenSSL",
        "times_scaled_wolfssl": "times as fast as wolfSSL (stated)",
    },
    "giant/once": {"keygen_s": "seconds for a key", "sign_s": "for a signature", "peak_MB": "peak MB"},
    "giant/beside_a_peer": {
        "keygen_s": "seconds for a key, built once",
        "peer_keygen_s": "the peer's seconds for a key",
        "keygen_lead": "a key, times as fast",
        "sign_s": "seconds for a signature, built once",
        "default_sign_s": "seconds for a signature, by default",
        "peer_sign_s": "the peer's seconds for a signature",
        "sign_lead": "a signature built once, times as fast",
        "default_sign_lead": "a signature by default, times as fast",
        "peak_MB": "peak MB",
    },
    "service/big_job": {"keys": "keys in the job", "median_ratio": "by the medians", "best_ratio": "by the best runs"},
    "service/200_clients": {"server_peak_MB": "the server's peak MB", "resource_exhausted": "clients refused"},
    "service/one_key_beside_height_20": {
        "idle_median_s": "seconds on an idle server, median",
        "median_s": "beside the tall job, median",
        "worst_s": "beside the tall job, worst",
        "worst_with_churn_s": "beside the tall job and 64 clients, worst",
    },
    "service/replicas/rates": {
        "sqlite_keys_per_s": "keys a second on SQLite",
        "postgres_ratio": "on PostgreSQL, of that",
        "two_servers_ratio": "two servers, of one on PostgreSQL",
    },
    "service/replicas/store": {"keys_per_s": "keys a second, 250 to a commit", "commits_per_s": "one to a commit"},
    "service/replicas/calls": {
        "create_ratio": "create",
        "repeat_ratio": "repeat a request id",
        "get_ratio": "get",
        "list_ratio": "list 100",
        "fetch_ratio": "fetch",
        "delete_ratio": "delete",
        "create_ms": "ms to create, with 20,000",
    },
    "service/100000_keys": {
        "job_MB": "the job's size, MB",
        "server_peak_MB": "the server's peak MB",
        "server_growth": "the server's growth",
        "submit_peak_MB": "`submit`'s peak MB",
        "submit_growth": "`submit`'s growth",
        "fetch_keys_per_s": "stored keys fetched a second",
        "delete_s": "seconds to delete the job",
    },
}


def figure(value: float | None) -> str:
    """To three digits, which is as many as a noisy machine gives."""
    if value is None:
        return ""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def percent(value: float | None) -> str:
    return "" if value is None else f"{value:.0%}"


def size(counters: Counters, what: str) -> str:
    value = counters.get(what + "_bytes")
    return "" if value is None else f"{value:,.0f}"


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"

    return line(header) + "|---" * len(header) + "|\n" + "".join(map(line, rows)) if rows else ""


def machine(results: Results) -> str:
    about = results.context
    mode = "" if about["mode"] == "full" else ", with short runs"
    peer = f", Bouncy Castle {about['bouncy_castle']}" if "bouncy_castle" in about else ""
    return "Measured on {num_cpus} CPUs: {cpu}, {compiler}, OpenSSL {openssl}".format_map(about) + f"{peer}{mode}.\n"


def listed(results: Results, prefix: str, headings: dict[str, str]) -> str:
    """A row for each benchmark under the prefix. If the prefix is a whole name, a row for each counter."""

    def cell(run: Counters, counter: str) -> str:
        if counter.endswith("growth"):
            return f"{run[counter] - 1:.1%}"
        return (percent if counter.endswith(("ratio", "scaling")) else figure)(run.get(counter))

    if only := results.under(prefix).get(""):
        return markdown([f"`{prefix}`", "result"], [[text, cell(only, each)] for each, text in headings.items()])
    rows = [[name, *(cell(run, each) for each in headings)] for name, run in results.under(prefix + "/").items()]
    return markdown([f"`{prefix}`", *headings.values()], rows)


def whole_command(results: Results) -> str:
    on_avx2 = results.under("keygen/avx2/")
    runs = results.under("keygen/batch/") | {
        f"one {name} key": one for name, one in results.under("keygen/one/").items()
    }
    headings = ["keys a second, 1 thread", "2 threads", "efficiency", "scaling", "`avx2` against its own loop"]
    return markdown(
        ["`keygen --pack --check sample`", *headings],
        [
            [
                name,
                figure(run["keys_per_s_1_thread"]),
                figure(run.get("keys_per_s_2_threads")),
                percent(run["efficiency"]) if "SHAKE" not in name and not name.endswith("_512") else "",
                percent(run.get("scaling")),
                percent(on_avx2.get(name, {}).get("efficiency")),
            ]
            for name, run in runs.items()
        ],
    )


def gpu(results: Results) -> str:
    stages = {
        "trees/cuda/": "one launch",
        "pipeline/cuda/": "with the sample check",
        "keygen/cuda/": "`keygen --pack --check sample`",
        "keygen/cuda-default/": "`keygen --pack`",
    }
    rows = [[stages[at], name, figure(run["keys"])] for at in stages for name, run in results.under(at).items()]
    return markdown(["on the GPU", "what", "keys a second"], rows)


def backends(results: Results) -> str:
    bare = results.bare_rates()
    trees = results.tree_rates()
    if not bare:
        return ""

    def cell(set_name: str, rate: float | None) -> str:
        on_sha256 = "SHAKE" not in set_name and not set_name.endswith("_512")
        share = f" ({percent(rate / max(bare.values()))})" if rate and on_sha256 else ""
        return figure(rate and rate / 1e6) + share

    names = distinct([*trees, *bare])
    return markdown(
        ["millions a second", *(f"`{name}`" for name in names)],
        [["bare loop", *(figure(bare[name] / 1e6) if name in bare else "" for name in names)]]
        + [
            [set_name, *(cell(set_name, trees.get(name, {}).get(set_name)) for name in names)]
            for set_name in distinct(set_name for rates in trees.values() for set_name in rates)
        ],
    )


def peers(results: Results) -> str:
    rates = results.key_rates()
    makers = distinct(maker for of_set in rates.values() for maker in of_set)

    def leads(of_set: dict[str, float]) -> list[str]:
        ours, *measured = (rate for maker, rate in of_set.items() if maker != WOLFSSL)
        return [
            figure(ours / max(measured)) if measured else "",
            figure(ours / of_set[WOLFSSL]) if WOLFSSL in of_set else "",
        ]

    return markdown(
        ["keys a second", *makers, "times the fastest that ran", "times wolfSSL"],
        [[name, *(figure(of_set.get(maker)) for maker in makers), *leads(of_set)] for name, of_set in rates.items()],
    )


def threads(results: Results) -> str:
    runs = results.by_threads()

    def cells(count: int, strategy: str) -> list[str]:
        speed_up = runs[1][strategy] / runs[count][strategy]
        return [figure(runs[count][strategy]), f"{speed_up:.2f}", percent(speed_up / count)]

    return markdown(
        ["threads", "across leaves, s", "speed-up", "efficiency", "inside a leaf, s", "speed-up", "efficiency"],
        [[str(count), *cells(count, "across_s"), *cells(count, "inside_s")] for count in runs],
    )


def _with_ecdsa(results: Results) -> dict[str, Counters]:
    ecdsa = results.under("schemes/OpenSSL/").get("secp256k1")
    return results.stateful() | ({"ECDSA on secp256k1 (OpenSSL)": ecdsa} if ecdsa else {})


def stateful_times(results: Results) -> str:
    columns = ("keygen", "uncached_first_sign", "first_sign", "sign", "verify")
    return markdown(
        ["ms", "key generation", "first signature, no cache", "with the cache", "later ones", "verifying"],
        [[name, *(figure(run.get(each + "_ms")) for each in columns)] for name, run in _with_ecdsa(results).items()],
    )


def stateful_sizes(results: Results) -> str:
    columns = ("public_key", "signature", "seed", "cache", "xmss-reference", "xmss-reference-fast")
    return markdown(
        ["bytes", "public key", "signature", "seed", "cache", "as `xmss-reference`", "as `xmss-reference-fast`"],
        [[name, *(size(run, each) for each in columns)] for name, run in _with_ecdsa(results).items()],
    )


def schemes(results: Results) -> str:
    return markdown(
        ["level", "scheme", "by", "key generation, ms", "signing", "verifying", "public key, bytes", "signature"],
        [
            [str(SECURITY_LEVELS[name]), name, maker, *(figure(run[each + "_ms"]) for each in OPERATIONS)]
            + [size(run, "public_key"), size(run, "signature")]
            for name, maker, run in results.by_security_level()
        ],
    )


def slh_dsa(results: Results) -> str:
    def cell(ours: float, theirs: float) -> str:
        return f"{figure(theirs)} ({theirs / ours:.1f})"

    return markdown(
        ["OpenSSL's ms (times ours)", "key generation", "signing", "verifying"],
        [
            [name, *(cell(ours[each + "_ms"], theirs[each + "_ms"]) for each in OPERATIONS)]
            for name, (ours, theirs) in results.slh_dsa().items()
        ],
    )


def lyra2(results: Results) -> str:
    on_arm = any("neon_ms" in run for run in results.under("passphrase/lyra2/").values())
    paths = ("portable", "neon") if on_arm else ("portable", "sse2", "avx2")
    return markdown(
        ["ms", "R = T", *(f"`{path}`" for path in paths), *([] if on_arm else ["`avx2` over `sse2`"])],
        [
            [*name.split("/"), *(figure(run.get(path + "_ms")) for path in paths)]
            + ([] if on_arm else [f"{run['sse2_ms'] / run['avx2_ms']:.2f}" if "avx2_ms" in run else ""])
            for name, run in results.under("passphrase/lyra2/").items()
        ],
    )


def first_run(results: Results) -> str:
    """scripts/bench.sh gives a line for each commit: its name, and its user, system and wall seconds."""
    lines = map(str.split, results.context.get("first_run", "").splitlines())
    runs = [(f"`{name}`", float(user) + float(system), float(wall)) for name, user, system, wall in lines]
    rows = [[name, figure(cpu), figure(wall), f"{cpu / wall:.2f}"] for name, cpu, wall in runs]
    for name, cpu, wall in runs[1:]:
        rows.append([f"{runs[0][0]} over {name}", f"{runs[0][1] / cpu:.2f}", f"{runs[0][2] / wall:.2f}", ""])
    return markdown(["commit", "CPU seconds", "wall seconds", "CPU over wall"], rows)


def all_tables(results: Results) -> dict[str, str]:
    """Those that have a figure, each with its machine, by the name of its block on the page."""
    of_keys = (whole_command, gpu, peers, backends, threads, first_run)
    of_schemes = (stateful_times, stateful_sizes, schemes, slh_dsa, lyra2)
    tables = {table.__name__: table(results) for table in of_keys + of_schemes}
    tables |= {prefix: listed(results, prefix, headings) for prefix, headings in LISTS.items()}
    return {name: f"{text}\n{machine(results)}" for name, text in tables.items() if text}
