#!/usr/bin/env python3
"""Reads and makes .gcda files for the tests.

gcda.py counters FILE      prints what the file counts, whatever its byte order and the order of a site's values
gcda.py make FILE SPEC...  writes one in GCC 12's layout. A SPEC is stamp=N, sum=N, function=ID, placeholder,
                           KIND=N,N,... or zeros=N
"""
import struct
import sys

FUNCTION, ARCS, SUMMARY = 0x01000000, 0x01A10000, 0xA1000000


def sites(values, release):
    while values:
        if release < 10:
            value, lead, total, *values = values
            yield total, [(value, lead)] if lead else []
            continue
        start, pairs = (1, 4) if release == 10 else (2, values[1])
        flat = values[start : start + 2 * pairs]
        yield values[0], sorted(each for each in zip(flat[::2], flat[1::2]) if each[1] > 0)
        values = values[start + 2 * pairs :]


def counters(path):
    data = open(path, "rb").read()
    order = ">" if data.startswith(b"gcda") else "<"
    version = struct.pack(">I", *struct.unpack_from(order + "I", data, 4))
    release = version[0] - 48 if version[:1].isdigit() else (version[0] - 65) * 10 + version[1] - 48
    at, unit = (16, 1) if release >= 12 else (12, 4)
    while data[at : at + 4] != bytes(4):
        tag, length = struct.unpack_from(order + "Ii", data, at)
        count = abs(length) * unit // 4
        words = struct.unpack_from(f"{order}{count}I", data, at + 8) if length > 0 else (0,) * count
        at += 8 + max(length, 0) * unit
        if tag == FUNCTION or tag >= SUMMARY:
            print("function" if tag == FUNCTION else "summary", *words)
            continue
        kind = (tag - ARCS) >> 17
        values = list(struct.unpack(f"<{count // 2}q", struct.pack(f"<{count}I", *words)))
        print(f"kind{kind}", *(sites(values, release) if kind in (3, 4) else values))


def make(path, *specs):
    head, body = {"stamp": 1, "sum": 7}, struct.pack("<4I", SUMMARY, 8, 1, 1)
    for name, _, value in (each.partition("=") for each in specs):
        if name in head:
            head[name] = int(value)
        elif name == "function":
            body += struct.pack("<5I", FUNCTION, 12, int(value), 0, 0)
        elif name == "placeholder":
            body += struct.pack("<2I", FUNCTION, 0)
        elif name == "zeros":
            body += struct.pack("<Ii", ARCS, -8 * int(value))
        else:
            values = [int(each) for each in value.split(",")]
            body += struct.pack(f"<2I{len(values)}q", ARCS + (int(name) << 17), 8 * len(values), *values)
    open(path, "wb").write(b"adcg*22B" + struct.pack("<2I", *head.values()) + body + bytes(4))


{"counters": counters, "make": make}[sys.argv[1]](*sys.argv[2:])
