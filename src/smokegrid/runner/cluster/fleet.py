"""The nodes that can run cells: what each is, and sending it the cargo."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from packaging.specifiers import SpecifierSet

from smokegrid.runner.cluster.link import Link, Node
from smokegrid.runner.cluster.messages import (
    Event,
    Failed,
    Lacking,
    Notice,
    Piece,
    Plan,
    Reply,
    Request,
    Survey,
    Traits,
    Trim,
)

PIECE = 16 * 2**20
ANSWER_WITHIN = 300  # seconds, for anything but a cell


class Fleet:
    def __init__(self, link: Link, plan: Plan, tell: Callable[[Event], None]) -> None:
        self._link, self._plan, self._tell = link, plan, tell
        self.alive: dict[Node, Traits] = {}
        self._seen: set[str] = set()
        self._stocked: set[Node] = set()
        self._unfit: dict[Node, str] = {}
        self._platform_of: dict[Node, str] = {}
        self._best: Counter[str] = Counter()  # per platform: the most GPU probes a node could run

    def refresh(self) -> None:
        """Drops the nodes that have gone, and looks at those that have come."""
        nodes = {node.id: node for node in self._link.nodes() if node.cpus}
        for node in [node for node in self.alive if node.id not in nodes]:
            self._tell(Notice(f"node {node.name} has gone"))
            del self.alive[node]
        new = [node for node in nodes.values() if node.id not in self._seen]
        self._seen.update(nodes)
        for node, traits in self._ask(Survey(), new, "cannot run this smokegrid").items():
            assert isinstance(traits, Traits)
            self.alive[node], self._platform_of[node] = traits, traits.platform
            self._best[traits.platform] = max(self._best[traits.platform], self._score(node))

    def usual_platform(self, own: str) -> str:
        """The driver's own if the cluster has it, or else the one that most nodes have."""
        counts = Counter(sorted(traits.platform for traits in self.alive.values()))
        return own if own in counts or not counts else counts.most_common(1)[0][0]

    def on_gpu(self, platform: str) -> bool:
        """Stays true when the GPU nodes are lost: their cells must not pass on fewer probes."""
        return self._best[platform] > 0

    def ready(self, platform: str) -> list[Node]:
        """The nodes for a platform's cells, with the cargo on them."""
        if not self.on_gpu(platform) and self._unfit_gpu_nodes():
            return []
        nodes = [
            node
            for node, traits in self.alive.items()
            if traits.platform == platform and self._score(node) == self._best[platform]
        ]
        if bare := [node for node in nodes if node not in self._stocked]:
            self._stock(bare)
        return [node for node in nodes if node in self.alive]

    def was_ready(self, platform: str) -> bool:
        return any(self._platform_of[node] == platform for node in self._stocked)

    def why_none(self, platform: str) -> str:
        kind = f"{platform} GPU node" if self.on_gpu(platform) else f"{platform} node"
        if self.was_ready(platform):
            return f"the Ray cluster lost its last {kind}"
        if not self.on_gpu(platform) and (unfit := self._unfit_gpu_nodes()):
            return f"the Ray cluster's GPU node {self._unfit[unfit[0]]}"
        for node, why in self._unfit.items():
            if self._platform_of.get(node, platform) == platform:
                return f"the Ray cluster has no usable {kind}: a node {why}"
        there = ", ".join(sorted(set(self._platform_of.values()))) or "no node with a CPU"
        return f"the Ray cluster has no {kind}; it has {there}"

    def trim_caches(self) -> None:
        self._ask(Trim(), [x for x in self.alive if x in self._stocked], "cannot trim its cache")

    def _unfit_gpu_nodes(self) -> list[Node]:
        """Those that should perhaps have run the cells, but whose platform is not known."""
        unknown = [x for x in self._unfit if x.gpus and x not in self._platform_of]
        return unknown if self._plan.gpu_needs else []

    def _score(self, node: Node) -> int:
        """How many of the probes that need a GPU can run, whichever GPU Ray assigns there."""
        capabilities = self.alive[node].capabilities if node.gpus else []
        needs = map(SpecifierSet, self._plan.gpu_needs if capabilities else ())
        return sum(all(x in need for x in capabilities) for need in needs)

    def _stock(self, nodes: Sequence[Node]) -> None:
        cargo, failing = self._plan.cargo, "cannot store the matrix's files"
        wanted: dict[tuple[str, str], list[Node]] = {}
        for node, reply in self._ask(cargo.stock, nodes, failing).items():
            assert isinstance(reply, Lacking)
            for file in reply.files:
                wanted.setdefault(file, []).append(node)
        size = sum(Path(cargo.sources[sha]).stat().st_size for sha, _ in wanted)
        if size > PIECE:
            self._tell(Notice(f"sending {size / 1e6:,.0f} MB to the nodes that lack it"))
        for (sha, name), lacking in wanted.items():
            self._send(sha, name, [node for node in lacking if node in self.alive], failing)
        self._stocked.update(node for node in nodes if node in self.alive)

    def _send(self, sha: str, name: str, nodes: list[Node], failing: str) -> None:
        with open(self._plan.cargo.sources[sha], "rb") as file:
            while nodes:
                piece = Piece(sha, name, file.tell(), file.read(PIECE))
                nodes = list(self._ask(piece, nodes, failing))
                if not piece.data:
                    return

    def _ask(
        self, request: Request, nodes: Sequence[Node], failing: str, tries: int = 2
    ) -> dict[Node, Reply]:
        """The replies of the nodes that could do it. The others are left out from now on."""
        calls = dict(zip(self._link.ask(request, nodes), nodes, strict=True)) if nodes else {}
        replies: dict[Node, Reply] = {}
        end = time.monotonic() + ANSWER_WITHIN
        while calls and time.monotonic() < end:
            self._tell(Notice())
            replies |= {calls.pop(call): x for call, x in self._link.replies(calls).items()}
        for call, node in calls.items():
            self._link.cancel(call)
            replies[node] = Failed(f"no answer in {ANSWER_WITHIN} s")
        failures = {node: x for node, x in replies.items() if isinstance(x, Failed)}
        again = [node for node, failure in failures.items() if failure.lost and tries > 1]
        for node in failures.keys() - again:
            self._drop(node, f"{failing}: {failures[node].reason}")
        done = {node: reply for node, reply in replies.items() if node not in failures}
        return done | (self._ask(request, again, failing, tries - 1) if again else {})

    def _drop(self, node: Node, why: str) -> None:
        self.alive.pop(node, None)
        self._unfit[node] = why
        self._tell(Notice(f"node {node.name} is left out, since it {why}"))
