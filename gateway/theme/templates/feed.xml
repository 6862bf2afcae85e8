<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:atom="http://www.w3.org/2005/Atom">
<channel>
{%- set term = list.topic or list.tag %}
<title>{% if term %}{{ term.names[locale] }} · {% endif %}{{ site_name }}</title>
<link>{{ base_url }}{{ list_path }}</link>
<description>{{ site_description or text.latest }}</description>
<language>{{ tag }}</language>
<atom:link rel="self" type="application/rss+xml" href="{{ base_url }}{{ feed_path }}"/>
{%- for article in list.articles %}
<item>
<title>{{ article.title }}</title>
<link>{{ base_url }}{{ article.path }}</link>
{#- It stays when the article moves, so that nobody is told of it twice. #}
<guid>{{ base_url }}{{ article.permanentPath }}</guid>
{#- Feed readers take a description for HTML, so text is escaped twice. #}
<description>{{ article.description | replace("&", "&amp;") | replace("<", "&lt;") }}</description>
{%- if texts[loop.index0] %}
<content:encoded xmlns:content="http://purl.org/rss/1.0/modules/content/">{{ texts[loop.index0] }}</content:encoded>
{%- endif %}
<category>{{ article.topic.names[locale] }}</category>
{%- for one in article.tags %}
<category>{{ one.names[locale] }}</category>
{%- endfor %}
{%- for author in article.authors %}
<dc:creator xmlns:dc="http://purl.org/dc/elements/1.1/">{{ author.name }}</dc:creator>
{%- endfor %}
{%- if article.dates %}
<pubDate>{{ article.dates.published | date("%a, %d %b %Y %H:%M:%S GMT") }}</pubDate>
{%- endif %}
</item>
{%- endfor %}
</channel>
</rss>
