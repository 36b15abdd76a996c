"""Writes a starting corpus for one fuzz target: seed.py TARGET FOLDER."""

import bz2
import io
import lzma
import random
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

GOLDEN = Path(__file__).parent.parent / "golden"
SLOTS, ROWS = 3, 6
TEXT = {
    "csv": b'y,b,n,m,c\r\n1,-731.0,2.5,"a,b",True\r\n0,12,NA,,"t, ""g""\nl"\n1,,1,x,68fd1e64',
    "vw": b"1 2.5 0.1 'tag|ns:2 a b:3 c:text |other d :1 :2 | e\n-1 |k red red\n",
    "libsvm": b"+1 qid:7 1:.5 2:4E-3 # note\n0\n-1\t18446744073709551615:1\n",
    "config": b'# Note\na = 1 2\n[train]\nb = [\'x#\', "y\\"",\n z]\r\non\nt.c = ,',
    "jsonl": b'{"y":1,"t":"2024-03-14T09:30Z","c":{"o":"\\u00e9"},"m":["p",2],"n":[1.5,null]}\n'
    b'{"b":-7e1,"y":false,"l":[{"a":1}],"t":null}\n',
    "dialect": b'y;t;b;n;m;c\nt;2024-03-31 02:30:00.1+01:00;1.828,09;\\N;a,b;"5\\"; x"\n'
    b"f;1710408600000;1;2;;c\n1;14102109;1;2;;c\n0;14 Mar 2024 09:30 +0100;1;2;;c\n",
    "libffm": b"1 0:12:1 3:7:0.5\n0 1:1:1\n",
    "http": b"\r\nPOST http://h/p HTTP/1.1\r\nContent-Length: 2\r\nX: \1\r\n y\r\n\r\nab"
    b"POST /p HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3e8;a=b\r\n\1\r\n0\r\nT: \2\r\n\r\n"
    b"GET / HTTP/1.0\r\nAuthorization: \2\r\nConnection: keep-alive\r\n\r\n",
}


REQUESTS = [
    b'{"context":{"site":"a","base":0.5},"rows":[{"tags":["x",2],"price":3,"ctx":{"os":null}},{}]}',
    b'{"context":{"site":"\\u00e9"},"rows":[{"tags":"x,y","score":[1.5],"price":"NA","w":1}]}',
    b'{"context":"|a b:2","rows":["1 2 0.5 t|n :3 :4","|c d"]}',
    b'{"id":"1","inputs":[{"name":"price","shape":[2],"datatype":"FP32","data":[[1],[2]]},'
    b'{"name":"site","shape":[1],"datatype":"BYTES","parameters":{"binary_data_size":5}}],'
    b'"outputs":[{"name":"probability","parameters":{"binary_data":true}}]}####\1\0\0\0a',
    b'{"inputs":[{"name":"text","shape":[1],"datatype":"BYTES","data":["|a b"]}]}',
]


def unframed(data):
    """Removes a file's record framing, which gives the form that fuzzer.cc takes."""
    records, at = [], 12
    while at < len(data):
        kind, size = struct.unpack_from("<II", data, at)
        payload = data[at + 24 : at + 24 + size]
        if kind in (SLOTS, ROWS):
            frame = payload[8:] if kind == SLOTS else payload
            payload = subprocess.check_output(["zstd", "-dc"], input=frame)
        records.append(bytes([kind]) + payload)
        at += 24 + size
    return b"####".join(records)


def archives(text):
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("rows.csv", text)
    return [zipped.getvalue(), lzma.compress(text, preset=0) * 2, bz2.compress(text, 1) * 2]


def main(target, folder):
    pattern = {"model": "*.ftrl", "packed": "*.pack"}.get(target)
    if target == "request":
        seeds = REQUESTS
    elif target == "arrow":
        seeds = [random.Random(seed).randbytes(500) for seed in range(20)]
    elif pattern:
        seeds = [unframed(path.read_bytes()) for path in GOLDEN.glob(pattern)]
    else:
        seeds = archives(TEXT["csv"]) if target == "archive" else [TEXT[target]]
    if target == "model":
        seeds += [path.read_bytes() for path in GOLDEN.glob("*-export.txt")]
    for number, seed in enumerate(seeds):
        for choices in (0, 1, 2, 7, 13, 23, 70):
            (Path(folder) / f"seed-{number}-{choices}").write_bytes(bytes([choices]) + seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
