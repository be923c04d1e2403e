package dev.resilience.redis;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/** A Lua script that works on one key and answers with a list. */
record Script(String text, String sha) {
    Script(String text) {
        this(text, RedisScript.of(text).getSha1());
    }

    static Script named(String name) {
        try {
            return new Script(
                    new ClassPathResource(name + ".lua", Script.class).getContentAsString(StandardCharsets.UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
