"""Writes inputs, and spells out what is read of them."""

from n4m_pure.readers import inspect


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def scores(source, **options):
    curves = inspect(source, **options).curves
    return {curve.trial: dict(zip(curve.steps, curve.scores, strict=True)) for curve in curves}


def seen(source, **options):
    """As text, in which NaN equals NaN."""
    curves = inspect(source, **options).curves
    return str([(c.trial, dict(zip(c.steps, c.scores, strict=True)), c.cut_short) for c in curves])
