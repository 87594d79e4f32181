"""The input method, which provides candidates in other applications.

A small relay process receives every key event: a thin platform backend feeds `key_processor.py`.
The main process computes the candidates in `server.py`. A key that is intended for the target
application never blocks on the main process.
"""
