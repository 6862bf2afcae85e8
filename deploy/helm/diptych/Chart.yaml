apiVersion: v2
name: diptych
description: Publishes the Chinese and English editions of an article together, or not at all
type: application
version: 0.2.0
appVersion: 0.2.0
