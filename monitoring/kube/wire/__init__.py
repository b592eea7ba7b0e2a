"""Objects as the API spells them, cut down to the fields that are kept, and their conversion to records.

These structs are the allow-list: a field that is not declared here is never decoded.
"""
