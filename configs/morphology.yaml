# Cuts text that has no spaces into words, and tags them.
#
#   baum run configs/morphology.yaml data.train=ja_gsd-ud-dev.conllu data.test=ja_gsd-ud-test.conllu
#
# docs/morphology.md says where to get a treebank, and a word list for `decoder.lexicon`.

model:
  end: true
  emission: word

decoder: lattice
