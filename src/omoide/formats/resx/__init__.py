"""The resource files of .NET and Windows."""
