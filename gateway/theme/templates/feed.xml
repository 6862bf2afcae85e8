<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:atom="http://www.w3.org/2005/Atom">
<channel>
<title>{{ site_name }}</title>
<link>{{ base_url }}/{{ locale }}/</link>
<description>{{ site_description or text.latest }}</description>
<language>{{ tag }}</language>
<atom:link rel="self" type="application/rss+xml" href="{{ base_url }}/{{ locale }}/feed.xml"/>
{%- for article in list.articles %}
<item>
<title>{{ article.title }}</title>
<link>{{ base_url }}{{ article.path }}</link>
<guid>{{ base_url }}{{ article.path }}</guid>
{#- Feed readers take a description for HTML, so text is escaped twice. #}
<description>{{ article.description | replace("&", "&amp;") | replace("<", "&lt;") }}</description>
<category>{{ article.topic.names[locale] }}</category>
{%- if article.dates %}
<pubDate>{{ article.dates.published | date("%a, %d %b %Y %H:%M:%S GMT") }}</pubDate>
{%- endif %}
</item>
{%- endfor %}
</channel>
</rss>
