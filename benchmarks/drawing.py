"""Drawing Gotts dots at generation 2^40, beside computing it."""

import time

from measure import GOLLY, machine, need_golly, print_heading, print_row

import quadrat
from quadrat.pictures import images


def main() -> None:
    need_golly()
    start, began = quadrat.load(GOLLY / "Patterns/HashLife/gotts-dots.mc"), time.perf_counter()
    later, computed = start.advanced(2**40), time.perf_counter()
    images.picture([later], 800).png()
    drawing, computing = time.perf_counter() - computed, computed - began
    print(f"{machine()}. Population {later.population:,}.\n")
    print_heading("computing s", "drawing s", "ratio")
    print_row(f"{computing:.2f}", f"{drawing:.3f}", f"{drawing / computing:.3f}")


if __name__ == "__main__":
    main()
