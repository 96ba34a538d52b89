"""Every default, once, in one module a topic.

A setting's annotation is its type: ``webmine.config`` converts and checks users' values by it.
The comment above a setting is its entry in docs/settings.md.
"""

from webmine.settings.components import *
from webmine.settings.content import *
from webmine.settings.crawl import *
from webmine.settings.fetch import *
from webmine.settings.graph import *
from webmine.settings.mining import *
from webmine.settings.nutch import *
from webmine.settings.politeness import *
from webmine.settings.search import *
from webmine.settings.semantic import *
from webmine.settings.servers import *
from webmine.settings.web import *
from webmine.settings.workers import *
