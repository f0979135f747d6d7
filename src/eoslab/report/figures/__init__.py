"""One function a figure; `build.FIGURES` lists them."""
