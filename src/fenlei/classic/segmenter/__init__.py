"""fenlei's own segmenter of Chinese into words."""
