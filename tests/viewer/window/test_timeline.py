from hslview.viewer.window.panels.timeline import arrange


def test_labels_give_way_to_earlier_ones_and_stay_inside():
    readout, loop, cooks_loop = [(30, 100)], [(52, 70), (30, 48)], [(60, 90), (28, 58), (0, 20)]
    no_room = [(90, 110), (50, 60)]
    placed = arrange([readout, loop, cooks_loop, no_room], 0, 100)
    assert placed == [(0, 30, 100), (1, 52, 70), (0, 0, 20), None]
