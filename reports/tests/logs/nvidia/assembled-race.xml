<?xml version="1.0" encoding="utf-8"?>
<ComputeSanitizerOutput>
  <record>
    <kind>Analysis</kind>
    <level>Warning</level>
    <what>
      <text>Race condition</text>
      <source>
        <direction>Write</direction>
        <where><func>fold&lt;int&gt;</func><path>/home/user/fold.cu</path><line>12</line><pc>0x90</pc></where>
      </source>
      <destination>
        <direction>Read</direction>
        <where><func>fold&lt;int&gt;</func><path>/home/user/fold.cu</path><line>15</line><pc>0xf0</pc></where>
      </destination>
    </what>
  </record>
</ComputeSanitizerOutput>
