"""Comparing what a use finds in two releases, before its guards are taken into account."""

from dataclasses import replace

from smokegrid.static.compare.calls import compare_call, compare_override
from smokegrid.static.compare.change import Change
from smokegrid.static.release.api import Api
from smokegrid.static.release.signatures import signatures
from smokegrid.static.release.things import (
    Class,
    Data,
    Foreign,
    Function,
    Initializer,
    Instance,
    Missing,
    Module,
    Thing,
    Unknown,
    describe,
)
from smokegrid.static.uses import CALL, Use, dotted


class Comparison:
    def __init__(self, use: Use, old: Api, new: Api) -> None:
        self.use, self.old, self.new = use, old, new
        self.before, self.after = old.follow(use), new.follow(use)
        self.was, self.now = self.before[-1], self.after[-1]
        self.step = len(self.after) - 1

    def change(self) -> Change | None:
        if refused := self._refused():
            return refused
        if isinstance(self.now, Missing | Unknown):
            found = self._absent() if isinstance(self.now, Missing) else self._unknown(self.now)
            found = found and replace(found, follows=self.step < self.use.checked)
        else:
            found = self._lost_track() or self._unloaded() or self._by_kind()
        doubts = [thing.doubt for thing in self.after if thing.doubt]
        return found and found.softened(doubts[0] if doubts else self._other_class())

    def _name(self, step: int) -> str:
        """In the package's own words where the path leads through an instance."""
        holder = self.after[step - 1] if step else None
        if isinstance(holder, Instance):
            return f"{holder.of.node.name}.{self.use.path[step]}"
        return dotted(self.use.path[: step + 1])

    def _refused(self) -> Change | None:
        # Parent packages are left unread, as they would double the files to fetch.
        for step in range(self.use.modules - 1, min(len(self.before), len(self.after))):
            was, error = self.before[step], self.new.raised_by(self.after[step])
            if error and isinstance(was, Module) and not self.old.raised_by(was):
                text = f"importing {self._name(step)} now raises {error}"
                return Change("break", text, error, gone_at=step, follows=step < self.use.checked)
        return None

    def _absent(self) -> Change | None:
        use, name = self.use, self._name(self.step)
        is_module = isinstance(self.now, Missing) and self.now.is_module
        name = f"the module {name}" if is_module else name
        error = "ImportError" if use.kind == "import" else "AttributeError"
        error = "ModuleNotFoundError" if is_module else error
        was = self.before[min(self.step, len(self.before) - 1)]
        last = self.step == len(use.path) - 1
        replaces = last and use.kind in ("write", "override")
        if isinstance(was, Missing):
            if replaces or use.inferred:
                return None
            text = f"{name} does not exist, and did not in {self.old.version} either"
            return Change("review", text, error, standing=True)
        if self._opaque_before(self.step) or (isinstance(was, Unknown) and use.inferred):
            return None
        old = next(map(str, signatures(self.old, was)), "") if last and not replaces else ""
        if replaces:
            what = "assigning to it" if use.kind == "write" else "overriding it"
            return Change("review", f"{name} is gone, so {what} may have no effect")
        return Change("break", f"{name} is gone", error, old, gone_at=self.step)

    def _opaque_before(self, step: int) -> bool:
        """Whether an inferred use passed through a value of unknown type in the old release."""
        return self.use.inferred and any(isinstance(x, Data | Foreign) for x in self.before[:step])

    def _unknown(self, now: Unknown) -> Change | None:
        use, last = self.use, self.step == len(self.use.path) - 1
        standing = isinstance(self.was, Unknown | Missing) or self._opaque_before(self.step)
        sets = last and use.kind in ("write", "override")
        if standing and not now.unparsed and (use.inferred or now.inherited or sets):
            return None
        name = self._name(self.step)
        lead = f"cannot tell whether {name} exists" if standing else f"{name} may be gone"
        text = f"{lead}: {now.reason}"
        return Change("review", text, standing=standing, blind=now.reason, unparsed=now.unparsed)

    def _lost_track(self) -> Change | None:
        """The old release could be followed to the end, and the new one cannot."""
        if isinstance(self.was, Missing | Unknown) or self._opaque_before(self.step):
            return None
        needed = len(self.after) if self.use.kind in ("call", "class", "base") else self.step
        for step, (was, now) in enumerate(zip(self.before[:needed], self.after, strict=False)):
            if not isinstance(now, Data | Foreign):
                continue
            if isinstance(was, Data | Foreign) or (step == self.step and _is_plain(now)):
                return None
            if self.use.path[step] == CALL or isinstance(was, Instance):
                return None  # only an annotation was lost
            text = f"{self._name(step)} was {describe(was)} and is now {describe(now)}"
            follows = step < self.step and self.use.checked >= len(self.after)
            return Change(
                "review", f"{text}, so its use cannot be checked", follows=follows, blind=text
            )
        return None

    def _unloaded(self) -> Change | None:
        for step, (was, now) in enumerate(zip(self.before, self.after, strict=False)):
            match was, now:
                case Module(loaded=True), Module(loaded=False) if step >= self.use.checked:
                    parent, name = dotted(self.use.path[:step]), self._name(step)
                    return Change("review", f"importing {parent} may no longer load {name}")
        return None

    def _other_class(self) -> str:
        """An annotation that names another class may still be met by a subclass."""
        for step, (was, now) in enumerate(zip(self.before[:-1], self.after[:-1], strict=False)):
            made = self.use.path[step] == CALL and isinstance(self.after[step - 1], Class)
            if isinstance(was, Instance) and isinstance(now, Instance) and not made:
                names = was.of.node.name, now.of.node.name
                if names[0] != names[1]:
                    return "that rests on an annotation, which went from {} to {}".format(*names)
        return ""

    def _by_kind(self) -> Change | None:
        match self.use.kind:
            case "call":
                return self._now_abstract() or self._call()
            case "class" | "base":
                return self._class()
            case "override":
                before, after = signatures(self.old, self.was), signatures(self.new, self.now)
                if isinstance(self.was, Function) and before and after:
                    return compare_override(self.use.names, before[0], after[0])
            case "read" if isinstance(self.now, Function) and self.now.bound:
                if isinstance(self.was, Data) and self.was.plain:
                    return Change("review", f"{self._name(self.step)} is now a method")
        return None

    def _now_abstract(self) -> Change | None:
        was, now = self.was, self.now
        # A guessed call may be that of the user's subclass, which can have the methods.
        if self.use.guessed or not (isinstance(was, Class) and isinstance(now, Class)):
            return None
        if not self.new.refuses_instances(now) or self.old.refuses_instances(was):
            return None
        lacking = ", ".join(sorted(self.new.abstract_methods(now)))
        text = f"{self._name(self.step)} can no longer be called: it is abstract, lacking {lacking}"
        return Change("break", text, "TypeError")

    def _call(self) -> Change | None:
        before, after = signatures(self.old, self.was), signatures(self.new, self.now)
        if before and after:
            change = compare_call(self.use.arguments, self.old, before, self.new, after)
            unsure = self.use.inferred or self.was.doubt
            same = change and change.standing and change.old == change.new
            return None if unsure and same else change
        if after and all(refusals := [one.refusal(self.use.arguments) for one in after]):
            text = f"the call does not bind: {refusals[0]}"
            return Change("review", text, "TypeError", new=str(after[0]))
        if not before or after:
            return None
        now, name = self.now, self._name(self.step)
        lacks = isinstance(now, Instance) and isinstance(self.new.step(now, "__call__"), Missing)
        if lacks or _is_plain(now) or isinstance(now, Module):
            text = f"{name} can no longer be called: it is now {describe(now)}"
            return Change("break", text, "TypeError", str(before[0]))
        if isinstance(now, Class | Initializer) and not before[0].parameters:
            return None
        text = f"the parameters of {name} can no longer be read"
        return Change("review", text, old=str(before[0]), blind=text)

    def _class(self) -> Change | None:
        was, now, name = self.was, self.now, self._name(self.step)
        if isinstance(was, Class | Foreign) and (
            isinstance(now, Function | Instance | Module) or _is_plain(now)
        ):
            new = next(map(str, signatures(self.new, now)), "")
            old = next(map(str, signatures(self.old, was)), "")
            text = f"{name} is used as a class, and is now {describe(now)}"
            return Change("break", text, "TypeError", old, new)
        if self.use.kind == "base" and isinstance(was, Class) and isinstance(now, Class):
            added = self.new.abstract_methods(now) - self.old.abstract_methods(was)
            if lacking := sorted(added - set(self.use.names)):
                text = f"{name} has new abstract methods that the subclass lacks"
                return Change("review", f"{text}: {', '.join(lacking)}")
        return None


def _is_plain(thing: Thing) -> bool:
    return isinstance(thing, Data) and thing.plain
