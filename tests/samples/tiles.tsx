<?xml version="1.0" encoding="UTF-8"?>
<tileset name="tiles" tilewidth="8" tileheight="8" tilecount="4" columns="2">
  <tile id="1"><properties><property name="walkable" type="bool" value="false"/></properties></tile>
  <tile id="2"><properties><property name="cost" type="float" value="2.5"/></properties></tile>
  <tile id="3"><properties><property name="terrain" value="stairs"/></properties></tile>
</tileset>
