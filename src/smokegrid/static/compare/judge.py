"""Judging a use: what it finds in two releases, weighed against the guards around it."""

from dataclasses import replace

from smokegrid.static.api.reader import ApiReader
from smokegrid.static.api.signatures import signatures
from smokegrid.static.api.symbols import (
    ClassSymbol,
    ForeignSymbol,
    FunctionSymbol,
    InitSymbol,
    InstanceSymbol,
    MissingSymbol,
    ModuleSymbol,
    Symbol,
    UnknownSymbol,
    ValueSymbol,
    is_found,
    is_opaque,
    is_plain,
)
from smokegrid.static.compare.calls import compare_call, compare_override
from smokegrid.static.compare.changes import ApiChange, Difference, DifferenceKind, SymbolSummary
from smokegrid.static.doubts import Doubt
from smokegrid.static.uses import CALL, Guard, Use, dotted


def judge_use(use: Use, old: ApiReader, new: ApiReader) -> ApiChange | None:
    """What changes for a use that works with ``old`` when it meets ``new``, if anything."""
    try:
        change = _UseComparison(use, old, new).change()
        if change is None:
            return _inside_computed_value(use, new)
        change = _apply_guards(change, use, old, new)
    except RecursionError:
        return ApiChange("review", Difference("nested-too-deeply"))
    if change and _is_made_at_run_time(change, use):
        return replace(change, unchecked=True)
    return change


def _is_made_at_run_time(change: ApiChange, use: Use) -> bool:
    """Whether an attribute is in neither release's source, though the program works with one."""
    if change.difference.kind != "name-never-existed" or not change.preexisting:
        return False
    return use.kind != "import" and not change.is_consequence


def _inside_computed_value(use: Use, new: ApiReader) -> ApiChange | None:
    """Note a use that names an attribute of something whose attributes cannot be read."""
    if use.inferred or use.checked_steps >= len(use.path) or use.kind == "write":
        return None
    for step, holder in enumerate(new.follow(use)[: len(use.path) - 1]):
        if is_plain(holder):
            break
        if isinstance(holder, ValueSymbol):
            difference = Difference("inside-computed-value", dotted(use.path[: step + 1]))
            return ApiChange("review", difference, preexisting=True, unchecked=True)
    return None


def _apply_guards(change: ApiChange, use: Use, old: ApiReader, new: ApiReader) -> ApiChange | None:
    doubts = []
    for guard in use.guards:
        fails = _attempt_fails(guard, old, new)
        if fails is None:
            if _protects(guard, use, change):
                doubts.append(guard.doubt)
        elif fails != guard.is_fallback:
            return None  # with the new release, this code does not run
        elif fails and _always_raised(change) and not _attempt_fails(guard, old, old):
            change = replace(change, severity="break", preexisting=False, fallback_needed=True)
    if not doubts:
        return change
    if _always_raised(change):
        return None  # it was written for some other release
    return change.softened(doubts[0])


def _always_raised(change: ApiChange) -> bool:
    return change.preexisting and bool(change.error)


def _attempt_fails(guard: Guard, old: ApiReader, new: ApiReader) -> bool | None:
    """Whether the guard's try block raises with ``new``; None if not known, or it has none."""
    if not guard.attempt:
        return None
    fails: bool | None = False
    for use in guard.attempt:
        if change := _UseComparison(use, old, new).change():
            if change.error and (change.is_break or change.preexisting):
                return True
            fails = None
    return fails


def _protects(guard: Guard, use: Use, change: ApiChange) -> bool:
    if guard.catches is None:
        only_tests_existence = guard.tested == use.path[-1] and use.kind == "call"
        return change.is_consequence or not only_tests_existence
    exceptions = {change.error, "Exception", "BaseException"}
    if change.error == "ModuleNotFoundError":
        exceptions.add("ImportError")
    if change.error == "ImportError":  # a dotted string, as in patch("a.b"), fails with either
        exceptions.add("AttributeError")
    return bool(guard.catches & exceptions)


class _UseComparison:
    """What one use finds in two releases, without regard to its guards."""

    def __init__(self, use: Use, old: ApiReader, new: ApiReader) -> None:
        self.use = use
        self.old = old
        self.new = new
        self.old_steps = old.follow(use)
        self.new_steps = new.follow(use)
        self.step_pairs = list(zip(self.old_steps, self.new_steps, strict=False))
        self.was = self.old_steps[-1]
        self.now = self.new_steps[-1]
        self.step = len(self.new_steps) - 1  # as far as the new release could be followed
        self.name = self._name_at(self.step)

    def change(self) -> ApiChange | None:
        if change := self._import_raises():
            return change
        if isinstance(self.now, MissingSymbol):
            change = self._missing(self.now)
        elif isinstance(self.now, UnknownSymbol):
            change = self._unknown(self.now)
        else:
            change = self._no_longer_readable() or self._no_longer_loaded() or self._by_kind()
        if change is None:
            return None
        if not is_found(self.now):
            change = replace(change, is_consequence=self.step < self.use.checked_steps)
        return change.softened(self._doubt())

    def _name_at(self, step: int) -> str:
        """The path up to a step, or the class and member where it leads through an instance."""
        if step and isinstance(holder := self.new_steps[step - 1], InstanceSymbol):
            return f"{holder.cls.node.name}.{self.use.path[step]}"
        return dotted(self.use.path[: step + 1])

    @property
    def _reached_end(self) -> bool:
        return self.step == len(self.use.path) - 1

    @property
    def _replaces_name(self) -> bool:
        """Whether the use assigns or overrides the name at which the new release stops."""
        return self._reached_end and self.use.kind in ("write", "override")

    @property
    def _was_untyped(self) -> bool:
        """Whether an inferred use passed through a value of unknown type in the old release."""
        return self.use.inferred and any(map(is_opaque, self.old_steps[: self.step]))

    def _doubt(self) -> Doubt | None:
        for symbol in self.new_steps:
            if symbol.doubt:
                return symbol.doubt
        # An annotation that now names another class may still be met by a subclass.
        for step in range(len(self.step_pairs) - 1):
            was, now = self.step_pairs[step]
            if not (isinstance(was, InstanceSymbol) and isinstance(now, InstanceSymbol)):
                continue
            is_call = self.use.path[step] == CALL
            is_constructed = is_call and isinstance(self.new_steps[step - 1], ClassSymbol)
            if not is_constructed and was.cls.node.name != now.cls.node.name:
                return Doubt("changed-annotation", was.cls.node.name, now.cls.node.name)
        return None

    # The path cannot be followed to its end

    def _import_raises(self) -> ApiChange | None:
        # Parent packages are left unread, as they would double the files to fetch.
        for step in range(self.use.module_steps - 1, len(self.step_pairs)):
            was, now = self.step_pairs[step]
            error = self.new.raised_on_import(now)
            if error and isinstance(was, ModuleSymbol) and not self.old.raised_on_import(was):
                difference = Difference("import-raises", self._name_at(step), (error,))
                is_consequence = step < self.use.checked_steps
                return ApiChange(
                    "break", difference, error, gone_at=step, is_consequence=is_consequence
                )
        return None

    def _missing(self, now: MissingSymbol) -> ApiChange | None:
        use = self.use
        kind: DifferenceKind
        error = "ImportError" if use.kind == "import" else "AttributeError"
        if now.is_module:
            error = "ModuleNotFoundError"

        was = self.step_pairs[-1][0]
        if isinstance(was, MissingSymbol):
            if self._replaces_name or use.inferred:
                return None
            kind = "module-never-existed" if now.is_module else "name-never-existed"
            return ApiChange("review", Difference(kind, self.name), error, preexisting=True)
        if self._was_untyped or (isinstance(was, UnknownSymbol) and use.inferred):
            return None
        if self._replaces_name:
            kind = "assigned-name-gone" if use.kind == "write" else "overridden-name-gone"
            return ApiChange("review", Difference(kind, self.name))

        kind = "module-gone" if now.is_module else "name-gone"
        change = ApiChange("break", Difference(kind, self.name), error, gone_at=self.step)
        if self._reached_end:
            return replace(change, old_signature=_first_signature(self.old, was))
        return change

    def _unknown(self, now: UnknownSymbol) -> ApiChange | None:
        if is_found(self.was) and not self._was_untyped:
            return ApiChange("review", Difference("may-be-gone", self.name, obstacle=now.reason))
        is_expected = self.use.inferred or now.is_decided_elsewhere or self._replaces_name
        if is_expected and not now.reason.failure:
            return None
        difference = Difference("may-not-exist", self.name, obstacle=now.reason)
        return ApiChange("review", difference, preexisting=True)

    def _no_longer_readable(self) -> ApiChange | None:
        """A step that could be looked into in the old release is opaque in the new one."""
        if not is_found(self.was) or self._was_untyped:
            return None
        for step, (was, now) in enumerate(self.step_pairs):
            is_last = step == self.step
            if not is_opaque(now):
                continue
            if is_opaque(was) or (is_last and (is_plain(now) or not self.use.looks_inside)):
                return None
            if self.use.path[step] == CALL or isinstance(was, InstanceSymbol):
                return None  # only an annotation was lost
            difference = Difference(
                "no-longer-readable",
                self._name_at(step),
                was=SymbolSummary.of(was),
                now=SymbolSummary.of(now),
            )
            is_consequence = not is_last and self.use.checked_steps > self.step
            return ApiChange("review", difference, is_consequence=is_consequence)
        return None

    def _no_longer_loaded(self) -> ApiChange | None:
        for step in range(self.use.checked_steps, len(self.step_pairs)):
            match self.step_pairs[step]:
                case ModuleSymbol(loaded=True), ModuleSymbol(loaded=False):
                    parent = dotted(self.use.path[:step])
                    difference = Difference("submodule-not-loaded", self._name_at(step), (parent,))
                    return ApiChange("review", difference)
        return None

    # The name exists, and the use depends on what it is

    def _by_kind(self) -> ApiChange | None:
        match self.use.kind:
            case "call":
                return self._now_abstract() or self._call()
            case "class":
                return self._no_longer_a_class()
            case "base":
                return self._no_longer_a_class() or self._new_abstract_methods()
            case "override":
                return self._override()
            case "read":
                if is_plain(self.was) and isinstance(self.now, FunctionSymbol) and self.now.bound:
                    return ApiChange("review", Difference("now-method", self.name))
        return None

    def _now_abstract(self) -> ApiChange | None:
        was, now = self.was, self.now
        if self.use.guessed:  # it may be a call of the program's subclass, which has the methods
            return None
        if not (isinstance(was, ClassSymbol) and isinstance(now, ClassSymbol)):
            return None
        if not self.new.is_abstract(now) or self.old.is_abstract(was):
            return None
        methods = tuple(sorted(self.new.abstract_methods(now)))
        return ApiChange("break", Difference("now-abstract", self.name, methods), "TypeError")

    def _call(self) -> ApiChange | None:
        arguments = self.use.arguments
        before = signatures(self.old, self.was)
        after = signatures(self.new, self.now)
        if before and after:
            change = compare_call(arguments, self.old, before, self.new, after)
            is_unsure = self.use.inferred or self.was.doubt
            if change and change.preexisting and is_unsure:
                return None if change.old_signature == change.new_signature else change
            return change
        if after:
            if not all(signature.mismatch(arguments) for signature in after):
                return None
            difference = Difference("does-not-bind", mismatch=after[0].mismatch(arguments))
            return ApiChange("review", difference, "TypeError", new_signature=str(after[0]))
        if not before:
            return None

        if self._is_not_callable():
            difference = Difference("not-callable", self.name, now=SymbolSummary.of(self.now))
            return ApiChange("break", difference, "TypeError", old_signature=str(before[0]))
        if isinstance(self.now, ClassSymbol | InitSymbol) and not before[0].parameters:
            return None
        difference = Difference("parameters-unreadable", self.name)
        return ApiChange("review", difference, old_signature=str(before[0]))

    def _is_not_callable(self) -> bool:
        if isinstance(self.now, InstanceSymbol):
            return isinstance(self.new.attribute(self.now, "__call__"), MissingSymbol)
        return is_plain(self.now) or isinstance(self.now, ModuleSymbol)

    def _no_longer_a_class(self) -> ApiChange | None:
        was, now = self.was, self.now
        if not isinstance(was, ClassSymbol | ForeignSymbol):
            return None
        if not (isinstance(now, FunctionSymbol | InstanceSymbol | ModuleSymbol) or is_plain(now)):
            return None
        return ApiChange(
            "break",
            Difference("not-a-class", self.name, now=SymbolSummary.of(now)),
            "TypeError",
            old_signature=_first_signature(self.old, was),
            new_signature=_first_signature(self.new, now),
        )

    def _new_abstract_methods(self) -> ApiChange | None:
        was, now = self.was, self.now
        if not (isinstance(was, ClassSymbol) and isinstance(now, ClassSymbol)):
            return None
        added = self.new.abstract_methods(now) - self.old.abstract_methods(was)
        lacking = tuple(sorted(added - set(self.use.names)))
        if not lacking:
            return None
        return ApiChange("review", Difference("new-abstract-methods", self.name, lacking))

    def _override(self) -> ApiChange | None:
        before = signatures(self.old, self.was)
        after = signatures(self.new, self.now)
        if isinstance(self.was, FunctionSymbol) and before and after:
            return compare_override(self.use.names, before[0], after[0])
        return None


def _first_signature(api: ApiReader, symbol: Symbol) -> str:
    return next(map(str, signatures(api, symbol)), "")
