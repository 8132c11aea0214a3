"""KBs and labelled corpora, prepared once and then read at random."""
