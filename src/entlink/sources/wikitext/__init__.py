"""Batches of a dump's pages to records, in compiled passes over UTF-8 bytes.

``pages`` cuts the XML up, ``markup`` finds what each construct is and where it ends, ``prose`` writes text
and links, ``lead`` finds the first sentence, and ``batch`` wraps the buffers as Arrow columns.
"""
