"""The inner loop, compiled by numba. It works on the arrays of `layout` and allocates nothing.

Run with NUMBA_DISABLE_JIT=1 to step through it as plain Python.
"""
