"""A real Ray head and a real worker, on loopback."""

import os
from contextlib import contextmanager

import pytest

import framellm
from framellm import FramellmError
from framellm.progress import watcher
from framellm.workers import Workers
from framellm.workflows import embedding, models
from stories import stories

pytestmark = pytest.mark.ray


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("shared-cache")


@pytest.fixture
def parser(parser_folder, cache, monkeypatch):
    """On the default runtime. torch's last bits depend on its number of threads, and a worker has one."""
    monkeypatch.setenv("FRAMELLM_CACHE", str(cache))
    return framellm.load(parser_folder, runtime="int8")


@pytest.fixture(scope="module")
def cluster(cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FRAMELLM_CACHE", str(cache))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        # Despite its name, this is what keeps Ray to 127.0.0.1, on any system.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        import ray
        from ray.cluster_utils import Cluster

        impatient = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
        node = {"num_cpus": 1, "object_store_memory": 10**8, "include_dashboard": False}
        nodes = Cluster(initialize_head=True, head_node_args=node | {"_system_config": impatient})
        nodes.add_node(**node)
        assert nodes.address.startswith("127.0.0.1:")
        yield nodes
        ray.shutdown()
        nodes.shutdown()


@contextmanager
def watching(tell):
    token = watcher.set(tell)
    try:
        yield
    finally:
        watcher.reset(token)


def test_two_nodes_induce_what_one_process_does(cluster, parser, cache, tmp_path, monkeypatch):
    monkeypatch.setattr(embedding, "_SHARD", 20)
    monkeypatch.setattr("framellm.induction.problem._SHARD_ROWS", 20)

    def files(name, ray):
        for vectors in cache.glob("vectors-*"):
            vectors.unlink()
        texts, encoder = [story.text for story in stories(150, 3)], embedding.ParserEncoder(parser)
        framellm.induce(texts, labelled=stories(100), encoder=encoder, ray=ray).save(tmp_path / name)
        return {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}

    alone = files("alone", None)
    monkeypatch.setattr("framellm.parsing.builtin.parser.Parser.senses", None)
    monkeypatch.setattr("framellm.induction.guide.Guide.choose", None)
    assert files("spread", cluster.address) == alone


def test_a_workers_error_is_one_message(cluster):
    with pytest.raises(FramellmError, match=r"worker failed.*No such file"):
        list(Workers(cluster.address).map(os.link, "/no/such/file", ["/nor/this"]))


def test_a_killed_worker_changes_nothing(cluster, parser, tmp_path, monkeypatch):
    monkeypatch.setattr(models, "_BLOCK_SENTENCES", 40)
    (source := tmp_path / "in.txt").write_text("\n".join(story.text for story in stories(800)))
    framellm.parse_documents(parser, source, tmp_path / "alone.jsonl", split=False)

    def kill(progress):
        if progress.label == "Parsing" and progress.done >= 200 and cluster.worker_nodes:
            cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)

    monkeypatch.setattr("framellm.parsing.builtin.parser.Parser.label", None)
    with watching(kill):
        framellm.parse_documents(parser, source, tmp_path / "spread.jsonl", split=False, ray=cluster.address)
    assert not cluster.worker_nodes
    assert (tmp_path / "spread.jsonl").read_bytes() == (tmp_path / "alone.jsonl").read_bytes()
