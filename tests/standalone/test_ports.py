import random

from standalone.ports import free_port


def test_processes_with_the_same_seed_choose_different_ports():
    def choose_with_one_seed():
        random.seed(1)
        return [free_port() for _ in range(5)]

    assert choose_with_one_seed() != choose_with_one_seed()
