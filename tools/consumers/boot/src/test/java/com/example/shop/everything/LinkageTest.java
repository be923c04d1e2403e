package com.example.shop.everything;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.invoke.MethodType;
import java.lang.reflect.Modifier;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.asm.ClassReader;
import org.springframework.asm.Type;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

/** The jars are compiled against one Boot. This finds what another lacks, also on paths that no test here takes. */
class LinkageTest {
    private static final int CLASS = 7;
    private static final int METHOD_TYPE = 16;
    private static final Set<Integer> MEMBERS = Set.of(9, 10, 11);

    /** Spring 7 alone has HTTP service groups, and a condition keeps their beans away from Spring 6. */
    private static final String ONLY_ON_BOOT_4 = ".*(ClientConfiguration\\$\\w+Groups|ServiceClientConfiguration)[ $].*";

    private final Set<String> missing = new TreeSet<>();

    @Test
    void allThatOurClassesNameExists() throws Exception {
        Resource[] classes = new PathMatchingResourcePatternResolver().getResources("classpath*:dev/resilience/**/*.class");
        for (Resource each : classes) {
            read(new ClassReader(each.getContentAsByteArray()));
        }
        assertThat(classes).hasSizeGreaterThan(100);
        assertThat(missing).filteredOn(each -> !each.matches(ONLY_ON_BOOT_4)).isEmpty();
    }

    /** Goes through the constant pool, whose layout is in section 4.4 of the JVM's specification. */
    private void read(ClassReader file) {
        char[] buffer = new char[file.getMaxStringLength()];
        for (int i = 1; i < file.getItemCount(); i++) {
            int at = file.getItem(i);
            int tag = at == 0 ? 0 : file.readByte(at - 1);
            try {
                if (tag == CLASS) {
                    Class<?> type = load(file.readUTF8(at, buffer));
                    if (file.getClassName().equals(Type.getInternalName(type))) {
                        checkImplemented(type);
                    }
                } else if (tag == METHOD_TYPE) {
                    // The types in the signature of a lambda or a method reference.
                    var unused = MethodType.fromMethodDescriptorString(
                            file.readUTF8(at, buffer), LinkageTest.class.getClassLoader());
                } else if (MEMBERS.contains(tag)) {
                    Class<?> owner = load(file.readClass(at, buffer));
                    int named = file.getItem(file.readUnsignedShort(at + 2));
                    String member = file.readUTF8(named, buffer) + file.readUTF8(named + 2, buffer);
                    // The build holds calls into the JDK to Java 17.
                    if (owner.getClassLoader() != null && members(owner).noneMatch(member::equals)) {
                        missing.add(file.getClassName() + " needs " + owner.getName() + "." + member);
                    }
                }
            } catch (ClassNotFoundException | TypeNotPresentException | LinkageError e) {
                missing.add(file.getClassName() + " meets " + e);
            }
        }
    }

    private void checkImplemented(Class<?> type) {
        if (!Modifier.isAbstract(type.getModifiers())) {
            Stream.of(type.getMethods())
                    .filter(method -> Modifier.isAbstract(method.getModifiers()))
                    .forEach(method -> missing.add(type.getName() + " must implement " + method));
        }
    }

    private static Class<?> load(String name) throws ClassNotFoundException {
        return Class.forName(name.replace('/', '.'), false, LinkageTest.class.getClassLoader());
    }

    private static Stream<String> members(Class<?> owner) {
        Stream<String> inherited = hierarchy(owner).flatMap(type -> Stream.concat(
                Stream.of(type.getDeclaredFields()).map(field -> field.getName() + Type.getDescriptor(field.getType())),
                Stream.of(type.getDeclaredMethods()).map(method -> method.getName() + Type.getMethodDescriptor(method))));
        return Stream.concat(
                inherited,
                Stream.of(owner.getDeclaredConstructors()).map(each -> "<init>" + Type.getConstructorDescriptor(each)));
    }

    private static Stream<Class<?>> hierarchy(Class<?> type) {
        Stream<Class<?>> parents = Stream.concat(
                Stream.of(type.isInterface() ? Object.class : type.getSuperclass()), Stream.of(type.getInterfaces()));
        return Stream.concat(Stream.of(type), parents.filter(Objects::nonNull).flatMap(LinkageTest::hierarchy));
    }
}
