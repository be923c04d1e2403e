<?xml version="1.0" encoding="UTF-8"?>
<!--
  Compares one library's API with its baseline in this folder. Maven runs this file; see docs/compatibility.md.
  It is an Ant build because Revapi's Maven plugin can compare only with a version that is in a Maven repository.
-->
<project name="api" default="check">
  <dirname property="api.folder" file="${ant.file.api}"/>
  <property name="baseline" location="${api.folder}/${project.artifactId}.jar"/>
  <property name="work" location="${project.build.directory}/api"/>

  <target name="collect">
    <delete dir="${work}" quiet="true"/>
    <!-- With a fixed time, the same classes give the same file. -->
    <zip destfile="${work}/api.jar" modificationtime="2000-01-01T00:00:00Z" filesonly="true" whenempty="fail">
      <fileset dir="${project.build.outputDirectory}" includes="**/*.class" excludes="**/internal/** **/spi/**"/>
    </zip>
  </target>

  <target name="update" depends="collect">
    <copy file="${work}/api.jar" tofile="${baseline}" overwrite="true"/>
  </target>

  <target name="check" depends="collect">
    <fail message="${baseline} is missing.">
      <condition>
        <not>
          <available file="${baseline}"/>
        </not>
      </condition>
    </fail>
    <!-- The libraries whose types appear in the API. Revapi reports a type that it cannot find. -->
    <copy todir="${work}/lib" flatten="true">
      <restrict>
        <path refid="maven.compile.classpath"/>
        <name regex="(resilience-core|jspecify|reactor-core|reactive-streams|spring-(aop|core|web))-\d[^/\\]*\.jar$"/>
      </restrict>
    </copy>
    <loadfile property="revapi.configuration" srcfile="${api.folder}/revapi.json"/>
    <taskdef name="revapi" classname="org.revapi.ant.RevapiTask" classpathref="maven.plugin.classpath"/>
    <echo level="info" message="If a difference is intended, update the baseline as docs/compatibility.md describes."/>
    <!-- Additions fail too. Otherwise they would stay out of the baseline, and could later be removed unnoticed. -->
    <revapi breakingSeverity="nonBreaking" configuration="${revapi.configuration}">
      <oldArchives file="${baseline}"/>
      <oldSupplementaryArchives dir="${work}/lib"/>
      <newArchives file="${work}/api.jar"/>
      <newSupplementaryArchives dir="${work}/lib"/>
    </revapi>
  </target>
</project>
