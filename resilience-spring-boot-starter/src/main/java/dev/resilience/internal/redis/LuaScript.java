package dev.resilience.internal.redis;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/** A Lua script that works on one key and returns a list. */
record LuaScript(String text, String sha) {
    LuaScript(String text) {
        this(text, RedisScript.of(text).getSha1());
    }

    static LuaScript named(String name) {
        try {
            return new LuaScript(
                    new ClassPathResource(name + ".lua", LuaScript.class).getContentAsString(StandardCharsets.UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
