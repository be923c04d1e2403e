package com.example.shop.bare;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ManualTest {
    @Test
    void everySnippetOnTestingIsCodeThatRunsHere() throws IOException {
        StringBuilder sources = new StringBuilder();
        try (Stream<Path> files = Files.walk(Path.of("src"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                sources.append(Files.readString(file).replaceAll("\\s+", " "));
            }
        }
        List<String> snippets = Pattern.compile("```java\\R(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Path.of("../../../docs/testing.md")))
                .results()
                .map(snippet -> snippet.group(1).replaceAll("\\s+", " ").strip())
                .toList();
        assertThat(snippets).isNotEmpty().filteredOn(each -> sources.indexOf(each) < 0).isEmpty();
    }
}
