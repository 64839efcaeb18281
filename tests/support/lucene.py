"""Lucene's own parser of Solr synonyms, from Debian's liblucene8-java."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

# A tokenizer that keeps each term whole shows exactly where the parser cut the line.
PROGRAM = """
import java.nio.file.*;
import org.apache.lucene.analysis.core.*;
import org.apache.lucene.analysis.synonym.*;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;

class Expand {
    public static void main(String[] files) throws Exception {
        var parser = new SolrSynonymParser(true, true, new KeywordAnalyzer());
        parser.parse(Files.newBufferedReader(Path.of(files[0])));
        var synonyms = parser.build();
        for (String query : Files.readAllLines(Path.of(files[1]))) {
            var words = new KeywordTokenizer();
            words.setReader(new java.io.StringReader(query));
            var stream = new SynonymGraphFilter(words, synonyms, false);
            var term = stream.addAttribute(CharTermAttribute.class);
            for (stream.reset(); stream.incrementToken(); ) {
                System.out.write((term + "\\t").getBytes("UTF-8"));
            }
            System.out.println();
        }
    }
}
"""


def solr_expansions(synonyms, queries):
    """For each query, the set of terms that Lucene searches for."""
    patterns = ("lucene-core-8*.jar", "lucene-analyzers-common-8*.jar")
    jars = [str(jar) for pattern in patterns for jar in Path("/usr/share/java").glob(pattern)]
    if not (jars and shutil.which("javac")):
        pytest.skip("a JDK and liblucene8-java are needed")
    program, asked = synonyms.with_name("Expand.java"), synonyms.with_name("queries")
    program.write_text(PROGRAM)
    asked.write_text("\n".join(queries), "utf-8")
    command = ["java", "-cp", os.pathsep.join(jars), program, synonyms, asked]
    output = subprocess.check_output(command, encoding="utf-8")
    return [set(line.split("\t")[:-1]) for line in output.splitlines()]
