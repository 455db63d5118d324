"""Signals in bulk and on disk."""

from typing import TYPE_CHECKING

from ..scenes.lazy import export_lazily

if TYPE_CHECKING:
    from .calibration.calibrate import Calibration, calibrate
    from .calibration.plots import plot_calibration
    from .calibration.settings import Template, calibrated_settings, load_template, save_calibration
    from .comparison import compare, plot_comparison
    from .conversion import convert
    from .corpus.build import generate
    from .corpus.folder import is_corpus
    from .corpus.loader import CorpusDataset
    from .corpus.plots import plot_corpus
    from .corpus.reading import open_corpus
    from .deconvolution.unrolled import UnrolledHalfQuadratic, UnrolledIsta
    from .deconvolution.wavelet import Wavelet
    from .examples import make_examples
    from .export import export_boxes
    from .fmcw.animation import animate_frames
    from .fmcw.calibration import calibrate_radar
    from .fmcw.captions import caption
    from .fmcw.likeness import compare_frames, plot_likeness
    from .fmcw.plots import plot_frames
    from .fmcw.processing import (
        micro_doppler,
        noise_floor,
        process_frames,
        range_angle,
        range_doppler,
        range_profile,
    )
    from .fmcw.settings import calibrate_recording
    from .formats.boreholes import read_panel
    from .formats.files import read, write
    from .pictures import plot
    from .previews import describe_recipe, plot_recipe
    from .processing.axes import amplitudes
    from .processing.chain import replay
    from .processing.filters import automatic_gain, band_pass, dewow, gain, remove_background
    from .processing.migration import migrate
    from .processing.record import processing_steps
    from .processing.sampling import resample, time_zero
    from .processing.sharpening import find_wavelet, sharpen
    from .recipes import Recipe, load_recipe
    from .runs import RunOptions, simulate_file
    from .signal_plots import plot_signals
else:
    __getattr__, __all__ = export_lazily(__name__, __file__)
