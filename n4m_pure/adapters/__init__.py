"""Our rules inside other optimizers, and their samplers inside ours."""
