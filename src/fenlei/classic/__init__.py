"""The world of the two studies: features, the segmenter and the classic methods.

The default model needs nothing here. Training and loading enter through `fitting` and `scorer`.
"""
