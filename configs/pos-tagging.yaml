# Tags each word with its part of speech, in any language that has a CoNLL-U treebank.
#
#   baum run configs/pos-tagging.yaml data.train=en_ewt-ud-train.conllu data.test=en_ewt-ud-test.conllu
#
# docs/tagging.md says where to get one. The states are the treebank's tags.

model:
  end: true
  transition: lexical
  emission: word
