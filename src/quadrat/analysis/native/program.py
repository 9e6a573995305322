"""What the compiled analysis offers to Python."""

from ctypes import c_int64

from quadrat.analysis.native import fragments, history, images, labels, survey, text, traces
from quadrat.analysis.native.structs import Sweep, Trace, Watch
from quadrat.hashlife.native.structs import Bytes, Field, Longs, Words
from quadrat.jit.compiler import Exports

EXPORTS: Exports = {
    history.extend_history: (Sweep, Watch, Longs, Longs),
    history.find_periods: (Sweep, Watch, Longs, Longs, Longs, Longs, c_int64, Longs),
    traces.add_to_trace: (Trace, Field),
    traces.list_trace: (Trace, c_int64, Longs),
    fragments.digest_islands: (Longs, c_int64, Longs, Longs, Longs),
    fragments.mark_windows: (Longs, Longs, c_int64, Words, Longs, Bytes),
    fragments.summarise: (Longs, c_int64, Longs),
    labels.label_history: (Longs, Longs, c_int64, c_int64, c_int64, Longs),
    labels.label_links: (Longs, c_int64, Longs, c_int64),
    labels.label_places: (Longs, c_int64, Words, c_int64, Longs),
    survey.survey_cycle: (Sweep, Longs, Longs, c_int64, c_int64, Longs, Bytes),
    survey.list_meetings: (Sweep, Longs, Longs, c_int64, c_int64, Longs, Longs, Longs, c_int64),
    survey.mark_changes: (Longs, Longs, c_int64, c_int64, Longs, Bytes),
    images.matching_images: (Longs, Longs, c_int64, Longs, c_int64),
    images.least_code: (Longs, Longs, c_int64, Longs, c_int64, Longs, Bytes, Longs, Bytes, Bytes),
    text.read_plane: (Bytes, c_int64, Longs),
    text.write_runs: (Longs, c_int64, Bytes),
}
