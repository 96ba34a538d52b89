"""Compares the translation of random patterns with what Java itself does. Needs a JDK.

python -m benchmarks.java_regex [PATTERNS]
"""

from __future__ import annotations

import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from webmine.nutch.normalizer import replace_all
from webmine.utils.javaregex import PatternError, compile_pattern, compile_replacement

JAVA = r"""
import java.util.*;
import java.util.regex.*;
public class Judge {
  public static void main(String[] arguments) {
    for (Scanner in = new Scanner(System.in); in.hasNextLine();) {
      String[] words = in.nextLine().split("\t");
      String result = "";
      try {
        Pattern pattern = Pattern.compile(words[0]);
        for (int i = 1; i < words.length; i++)
          result += pattern.matcher(words[i]).replaceAll("<$0>");
      } catch (RuntimeException error) { result = "refused"; }
      System.out.println(result);
    }
  }
}
"""
ATOMS = [*"abAc1/.", r"\w", r"\Qa.\E", r"\x{61}", r"\p{Alpha}", r"\P{Lower}", r"\.", r"\h"]
MEMBERS = [*"aB-/^", "a-c", "a&&[^b]", "[^b]", "[A1]", r"\d", r"\W", r"\p{Upper}"]
OPENINGS = ["(", "(", "(?:", "(?i:", "(?>", "(?=", "(?!"]
BARE = ["|", "(?i)", "(?-i)", "^", "$", r"\b", r"\z", "(?<=a{1,2})", "(?<!/)", r"(.)\1"]
QUANTIFIERS = [""] * 6 + ["*", "+", "?", "*?", "++", "{2}", "{1,2}?"]


def random_pattern(chance: random.Random, depth: int = 0) -> str:
    pattern = ""
    for _ in range(chance.randint(1, 4)):
        kind = chance.random()
        if kind < 0.15:
            pattern += chance.choice(BARE)
            continue
        if kind < 0.4 and depth < 2:
            pattern += chance.choice(OPENINGS) + random_pattern(chance, depth + 1) + ")"
        elif kind < 0.6:
            pattern += chance.choice(["[", "[^"]) + "".join(chance.choices(MEMBERS, k=3)) + "]"
        else:
            pattern += chance.choice(ATOMS)
        pattern += chance.choice(QUANTIFIERS)
    return pattern


def translated(source: str, subjects: list[str]) -> str:
    try:
        pattern = compile_pattern(source)
    except PatternError:
        return "refused"
    replacement = compile_replacement("<$0>", pattern)
    return "".join(replace_all(pattern, replacement, subject) for subject in subjects)


def main(count: int) -> None:
    chance = random.Random(0)
    cases = [
        [random_pattern(chance), *("".join(chance.choices("aabABc1/.-_", k=8)) for _ in range(6))]
        for _ in range(count)
    ]
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder) / "Judge.java").write_text(JAVA)
        lines = "".join("\t".join(case) + "\n" for case in cases)
        answers = subprocess.check_output(["java", source], input=lines, text=True).splitlines()
    tally: Counter[str] = Counter()
    for (pattern, *subjects), answer in zip(cases, answers, strict=True):
        if translated(pattern, subjects) != answer:
            print(f"differs: {pattern}")
            tally["differ"] += 1
        else:
            tally["both refuse" if answer == "refused" else "same matches"] += 1
    print(dict(tally))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20_000)
