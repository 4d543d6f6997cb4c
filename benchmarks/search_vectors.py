"""Makes search mode's table of word vectors: python benchmarks/search_vectors.py

It needs `pip install torch transformers snowballstemmer`, and downloads the model.
Each word is embedded alone, and only the sign of each dimension is kept.
"""

import base64
import re
from collections import defaultdict
from pathlib import Path

import numpy
import snowballstemmer
import torch
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer

TABLE = Path(__file__).parents[1] / "mcpgen/runtime/common/search/word_vectors.txt"
MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The model's own pieces mix fifty languages, so the English words come from an English model's.
ENGLISH = "google-bert/bert-base-uncased"


def vocabulary(tokenizer):
    """English words and then Chinese ones, each with the commonest first."""
    english, mixed = AutoTokenizer.from_pretrained(ENGLISH).get_vocab(), tokenizer.get_vocab()
    return [
        [word for word in sorted(pieces, key=pieces.get) if re.fullmatch(pattern, word)]
        for pieces, pattern in ((english, "[a-z]{2,}"), (mixed, "[\u4e00-\u9fff]{1,4}"))
    ]


@torch.inference_mode()
def embedded(words, tokenizer):
    model = AutoModel.from_pretrained(MODEL, dtype=torch.bfloat16)
    pieces = tokenizer(words).input_ids
    vectors = torch.empty(len(words), model.config.hidden_size)
    for length in set(map(len, pieces)):
        alike = torch.tensor([at for at, each in enumerate(pieces) if len(each) == length])
        for batch in alike.split(256):
            states = model(torch.tensor([pieces[at] for at in batch])).last_hidden_state
            vectors[batch] = states.float().mean(1)
    return vectors


def by_stem(words, vectors):
    """Search compares stems. Each gets the mean of its forms, of which common ones count most."""
    stem, sums = snowballstemmer.stemmer("english").stemWord, defaultdict(float)
    for rank, (word, vector) in enumerate(zip(words, vectors, strict=True)):
        sums[stem(word)] += vector / (rank + 500)
    return list(sums), normalize(torch.stack(list(sums.values())))


def signs(*languages):
    """Without each language's mean, and half whitened, so that each bit says something new."""
    centred = torch.cat([vectors - vectors.mean(0) for vectors in languages])
    variances, axes = torch.linalg.eigh(centred.T @ centred)
    # The weakest axes hold only rounding noise, which must not be blown up.
    scales = variances.clamp(min=variances[20]) ** -0.25
    return numpy.packbits((centred @ (axes * scales) @ axes.T > 0).numpy(), axis=1)


def write_table(english, chinese, vectors):
    of_english, of_chinese = normalize(vectors).split([len(english), len(chinese)])
    stems, of_stems = by_stem(english, of_english)
    rows = zip(stems + chinese, signs(of_stems, of_chinese), strict=True)
    lines = (f"{word} {base64.b64encode(bits.tobytes()).decode()}\n" for word, bits in rows)
    TABLE.write_bytes("".join(lines).encode())


def main():
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    english, chinese = vocabulary(tokenizer)
    write_table(english, chinese, embedded(english + chinese, tokenizer))


if __name__ == "__main__":
    main()
