"""For each further catalog format, by its extension: a source, and an earlier translation of it."""

_PLURAL = """<plist version="1.0"><dict><key>files</key><dict>
<key>NSStringLocalizedFormatKey</key><string>%#@n@</string><key>n</key><dict>
<key>NSStringFormatSpecTypeKey</key><string>NSStringPluralRuleType</string>
<key>NSStringFormatValueTypeKey</key><string>d</string>
<key>one</key><string>%d {0}</string><key>other</key><string>%d {0}s</string>
</dict></dict></dict></plist>"""
_STRING_CATALOG = """{"sourceLanguage" : "en", "strings" : {"Open %@" : {"comment" : "A verb"},
"%lld cups" : {"localizations" : {"en" : {"variations" : {"plural" : {
"one" : {"stringUnit" : {"state" : "translated", "value" : "%lld cup"}},
"other" : {"stringUnit" : {"state" : "translated", "value" : "%lld cups"}}}}},
"de" : {"stringUnit" : {"state" : "needs_review", "value" : "%lld Tassen"}}}}},
"version" : "1.0"}"""
_QT = """<!DOCTYPE TS><TS version="2.1" language="de"><context><name>Main</name>
<message><source>&amp;Open %1</source><comment>verb</comment><translation>Auf %1</translation>
</message><message numerus="yes"><source>%n cup(s)</source><translation type="unfinished">
<numerusform/></translation></message></context></TS>"""
_RESX = """<root><resheader name="version"><value>2.0</value></resheader><!-- Menu -->
<data name="Open" xml:space="preserve"><value>{}</value><comment>verb</comment></data>{}</root>"""

BILINGUAL = {"xcstrings": (_STRING_CATALOG, ""), "ts": (_QT, "")}
MONOLINGUAL = {
    "strings": (
        '/* A verb */\n"open" = "Open \\"%@\\"\\n";\nshut = "Shut";\n',
        'open = "%@";',
    ),
    "stringsdict": (_PLURAL.format("file"), _PLURAL.format("Akte")),
    "ftl": (
        "-app = Acme\n# A verb\nopen = Open { -app }\n    .title = Now\n"
        "cups = { $n ->\n    [one] A cup\n   *[other] { $n } cups\n}\n",
        "open = Öffne { -app }\n",
    ),
    "yml": (
        "en:\n  # A verb\n  open: &a 'Open %{x}'\n  again: *a\n  tips: [First, \"Next\"]\n"
        "  cups:\n    one: A cup\n    other: |\n      %{count} cups\n",
        "de:\n  open: Öffne %{x}\n",
    ),
    "properties": ("# A verb\nopen=Don''t open {0}\nshut : Shut \\\n  it\\u0021\n", "shut=Zu\n"),
    "resx": (
        _RESX.format("Open {0}", '<data name="Shut"><value>Shut &amp; go</value></data>'),
        _RESX.format("Öffne {0}", ""),
    ),
    "mdx": (
        "---\ntitle: Cups\n---\nimport A from 'a'\n\n# Open *it*\n\n- A [cup](c.md), `x` {y}\n\n"
        "| Cup | Mug |\n| - | - |\n\n<A b={1}>\n  Shut it.\n</A>\n",
        "",
    ),
    "srt": (
        "1\n00:00:01,000 --> 00:00:02,000\n<i>Open the\n\n2\n00:00:02,000 --> 00:00:03,000\n"
        "door.</i>\n- Why?\n",
        "",
    ),
    "vtt": ("WEBVTT\n\nNOTE A\n\na\n00:01.000 --> 00:02.000 line:0\n<v Ada>Open &amp; go.\n", ""),
}
