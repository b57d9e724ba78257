"""A person plays the real game, as the participants of Cullen et al. (2018) did."""

import contextlib
import json
import os
import random
import re
import time
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from evoke._extras import require
from evoke._library import Error, InputError, library
from evoke.doom import ACTIONS, FRAME_SHAPE, Doom, Frame

KEYS = "jkl"
TICS_A_SECOND, RUN, POSITIONS = 35, 1, 5
DECISIONS = (
    "group agent episode decision onset state action probability reward tics next_state run "
    "positions response_time clock"
)
EPISODES = "group agent episode reward tics decisions"
INSTRUCTIONS = (
    "Shoot the monster, and save your ammunition.",
    "",
    "Of the keys J, K and L, one fires and two move you.",
    "You must find out which does what.",
    "Take as long as you like. Escape ends the game.",
    "",
    "Press the space bar to begin.",
)


class Quit(Exception):
    """The person pressed Escape, or closed the window."""


class Window:
    def __init__(self) -> None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        self.pygame = pygame = require("pygame", "doom", "playing")
        try:
            pygame.display.init()
            if pygame.display.get_driver() in ("dummy", "offscreen"):
                raise pygame.error("there is no display")
            self.screen = pygame.display.set_mode((FRAME_SHAPE[1], FRAME_SHAPE[0] + 32))
        except pygame.error as problem:
            raise Error(f"the window cannot open ({problem}); play on a desktop") from None
        pygame.font.init()
        self.font = pygame.font.Font(None, 28)

    def close(self) -> None:
        self.pygame.quit()

    def show(self, frame: Frame | None, lines: Sequence[str]) -> None:
        """Text goes under the frame, or in the middle if there is none."""
        self.screen.fill("black")
        top = 256 - 16 * len(lines)
        if frame is not None:
            self.screen.blit(self.pygame.surfarray.make_surface(frame.swapaxes(0, 1)), (0, 0))
            top = FRAME_SHAPE[0]
        for row, line in enumerate(lines):
            text = self.font.render(line, True, "white")
            self.screen.blit(text, text.get_rect(center=(FRAME_SHAPE[1] // 2, top + 32 * row + 16)))
        self.pygame.display.flip()

    def _key(self, event: Any) -> int | None:
        key = event.key if event.type == self.pygame.KEYDOWN else None
        if event.type == self.pygame.QUIT or key == self.pygame.K_ESCAPE:
            raise Quit
        return key

    def wait_for(self, keys: str, title: str) -> str:
        """Keys that were pressed earlier, while the game moved, are no response to this frame."""
        for event in self.pygame.event.get():
            self._key(event)
        self.pygame.display.set_caption(title)
        while (key := self._key(self.pygame.event.wait(100))) not in [*map(ord, keys)]:
            self.pygame.display.flip()
        return chr(key or 0)

    def animate(self, frames: Sequence[Frame], line: str) -> None:
        clock = self.pygame.time.Clock()
        for frame in frames:
            clock.tick(TICS_A_SECOND)
            self.show(frame, [line])


def append_row(path: Path, *cells: object) -> None:
    """It is on the disk before the game goes on."""
    with path.open("a", encoding="utf-8") as file:
        file.write("\t".join(map(str, cells)) + "\n")
        file.flush()
        os.fsync(file.fileno())


class Session:
    """One person's game, and its files."""

    def __init__(self, participant: str, folder: Path, episodes: int, seed: int) -> None:
        if not re.fullmatch(r"\w[\w.-]{0,63}", participant):
            raise InputError(f"the participant {participant!r} must be a code such as sub-01")
        if episodes < 1:
            raise InputError(f"there must be at least 1 episode, not {episodes}")
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise InputError(f"{folder} is not empty; a recording is never replaced, so use -o")
        self.participant, self.folder, self.episodes, self.seed = (
            participant,
            folder,
            episodes,
            seed,
        )
        self.draws = random.Random(seed)
        self.keys = "".join(sorted(KEYS, key=lambda _: self.draws.random()))
        self.frames: list[Frame] = []
        self.began = 0.0

    def next_seed(self) -> int:
        """Of an episode's monster."""
        return int(self.draws.random() * 2**32)

    def _begin(self) -> None:
        self.began = time.monotonic()
        record = {
            "evoke": library.evoke_version().decode(),
            "vizdoom": require("vizdoom", "doom", "playing").__version__,
            "participant": self.participant,
            "seed": self.seed,
            "episodes": self.episodes,
            "keys": dict(zip(self.keys, ACTIONS, strict=True)),
            "began": _now(),
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "session.json").touch(exist_ok=False)
        append_row(self.folder / "session.json", json.dumps(record, indent=2))
        append_row(self.folder / "decisions.tsv", *DECISIONS.split())
        append_row(self.folder / "episodes.tsv", *EPISODES.split())

    def _episode(self, episode: int, doom: Doom, window: Window) -> None:
        state = doom.reset(self.next_seed())
        who, line = ("people", self.participant, episode), f"Episode {episode} of {self.episodes}"
        score, length, decision, over = 0.0, 0, 0, False
        window.show(doom.frame, [line])
        while not over:
            decision += 1
            shown = time.monotonic()
            key = window.wait_for(self.keys, f"evoke: episode {episode}, decision {decision}")
            timing = f"{time.monotonic() - shown:.3f}", _now()
            action = self.keys.index(key)
            self.frames.clear()
            after, reward, tics, over = doom.step(action)
            made = state + 1, ACTIONS[action], "n/a", f"{reward:g}", tics, after + 1, RUN, POSITIONS
            onset = f"{shown - self.began:.3f}"
            append_row(self.folder / "decisions.tsv", *who, decision, onset, *made, *timing)
            state, score, length = after, score + reward, length + tics
            if over:
                append_row(self.folder / "episodes.tsv", *who, f"{score:g}", length, decision)
            window.animate(self.frames, line)
        ending = "You shot the monster." if reward > 0 else "Time ran out."
        window.show(None, [ending, f"Score: {score:g}", "", "Press the space bar to go on."])
        window.wait_for(" ", f"evoke: episode {episode} is over")

    def play(self) -> bool:
        """Returns whether the person began at all."""
        with Doom(self.frames.append) as doom:
            doom.reset(0)  # so that the engine's start is not part of the first onset
            with contextlib.closing(Window()) as window, contextlib.suppress(Quit):
                window.show(None, INSTRUCTIONS)
                window.wait_for(" ", "evoke: instructions")
                self._begin()
                for episode in range(1, self.episodes + 1):
                    self._episode(episode, doom, window)
        return self.began > 0


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds")
