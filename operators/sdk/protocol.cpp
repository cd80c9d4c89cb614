#include "operators/sdk/protocol.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <charconv>

#include <unistd.h>
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

void append_escaped(std::string& line, std::string_view value) {
  constexpr std::string_view kHexDigits = "0123456789ABCDEF";
  for (const char letter : value) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte > ' ' && byte < 0x7f && letter != '%') {
      line += letter;
    } else {
      line += {'%', kHexDigits[byte / 16], kHexDigits[byte % 16]};
    }
  }
}

std::string unescaped(std::string_view value) {
  std::string text;
  for (std::size_t i = 0; i < value.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = value.data() + i + 1;
    if (value[i] == '%' && i + 2 < value.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      text += static_cast<char>(byte);
      i += 2;
    } else {
      text += value[i];
    }
  }
  return text;
}

}  // namespace

Message& Message::add(std::string name, std::string value) {
  fields.emplace_back(std::move(name), std::move(value));
  return *this;
}

Message& Message::add(std::string name, std::int64_t value) {
  return add(std::move(name), std::to_string(value));
}

std::optional<std::string> Message::find(std::string_view name) const {
  for (const auto& field : fields) {
    if (field.first == name) return field.second;
  }
  return std::nullopt;
}

std::vector<std::string> Message::every(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& field : fields) {
    if (field.first == name) values.push_back(field.second);
  }
  return values;
}

std::string Message::text(std::string_view name) const {
  if (auto value = find(name)) return *value;
  throw InputError(in_quotes(verb) + " lacks the field " + std::string(name));
}

std::int64_t Message::integer(std::string_view name) const {
  if (const auto value = parse_integer(text(name))) return *value;
  throw InputError(std::string(name) + " of " + in_quotes(verb) + " is not a whole number");
}

double Message::real(std::string_view name) const {
  if (const auto value = parse_real(text(name))) return *value;
  throw InputError(std::string(name) + " of " + in_quotes(verb) + " is not a number");
}

std::string encode(const Message& message) {
  std::string line = message.verb;
  for (const auto& [name, value] : message.fields) {
    line.append(" ").append(name).append("=");
    append_escaped(line, value);
  }
  return line + '\n';
}

Message decode(std::string_view line) {
  Message message;
  for (const std::string& word : split(trim(line), ' ')) {
    if (message.verb.empty()) {
      message.verb = word;
    } else if (const auto equals = word.find('='); equals != std::string::npos) {
      message.add(word.substr(0, equals), unescaped(std::string_view(word).substr(equals + 1)));
    }
  }
  return message;
}

void send_message(const Message& message) {
  const std::string line = encode(message);
  for (std::size_t sent = 0; sent < line.size();) {
    const ssize_t count = send(kChannelFd, line.data() + sent, line.size() - sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) sent += static_cast<std::size_t>(count);
  }
}

std::optional<Message> receive_message(std::string& unread) {
  for (;;) {
    if (const auto end = unread.find('\n'); end != std::string::npos) {
      Message message = decode(std::string_view(unread).substr(0, end));
      unread.erase(0, end + 1);
      return message;
    }
    std::array<char, 4096> chunk{};
    const ssize_t count = read(kChannelFd, chunk.data(), chunk.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
    if (count > 0) unread.append(chunk.data(), static_cast<std::size_t>(count));
  }
}

void add_traits(Message& hello, const WorkerTraits& traits) {
  hello.add("allocates", traits.allocates_results ? 1 : 0)
      .add("serial_start", traits.starts_serially ? 1 : 0)
      .add("copies", traits.copies_tensors ? 1 : 0)
      .add("sliceable", traits.is_sliceable ? 1 : 0);
}

WorkerTraits traits_from(const Message& hello) {
  return {hello.find("allocates") == "1", hello.find("serial_start") == "1",
          hello.find("copies") == "1", hello.find("sliceable") == "1"};
}

Message tensor_message(const TensorSpec& tensor) {
  return {"tensor",
          {{"name", tensor.name},
           {"type", name_of(tensor.type)},
           {"shape", format_shape(tensor.shape)},
           {"role", name_of(tensor.role)},
           {"fill", name_of(tensor.fill)},
           {"classes", std::to_string(tensor.classes)},
           {"order", tensor.channels_last ? "channels_last" : "row_major"}}};
}

TensorSpec tensor_from(const Message& message) {
  return {
      message.text("name"),
      parse_shape(canonical_value({"shape"}, message.text("shape"))),
      parse_name<Role>(message.text("role"), "role"),
      parse_name<Fill>(message.find("fill").value_or("normal"), "fill"),
      parse_name<ElementType>(message.text("type"), "type"),
      std::max<std::int64_t>(1, parse_integer(message.find("classes").value_or("")).value_or(1)),
      message.find("order") == "channels_last" &&
          message.text("shape").find('x') != std::string::npos};
}

std::vector<Message> case_messages(const Case& described) {
  std::vector<Message> messages;
  for (const PassSignature& signature : described.passes) {
    messages.push_back({"pass",
                        {{"name", name_of(signature.pass)},
                         {"flops", format_real(signature.work.flops)},
                         {"tolerance", format_real(signature.work.tolerance)}}});
    for (const TensorSpec& input : signature.inputs) messages.push_back(tensor_message(input));
    for (const TensorSpec& output : signature.outputs) messages.push_back(tensor_message(output));
  }
  messages.push_back({"described",
                      {{"canonical", described.text},
                       {"complete", complete_text(described)},
                       {"caveat", described.caveat}}});
  return messages;
}

Case case_from(const std::vector<Message>& messages) {
  Case described;
  for (const Message& message : messages) {
    if (message.verb == "pass") {
      described.passes.push_back({parse_name<Pass>(message.text("name"), "pass"),
                                  {},
                                  {},
                                  {message.real("flops"), message.real("tolerance")},
                                  {},
                                  message.find("reproducer").value_or("")});
    } else if (message.verb == "tensor" && !described.passes.empty()) {
      const TensorSpec tensor = tensor_from(message);
      PassSignature& signature = described.passes.back();
      (tensor.role == Role::output ? signature.outputs : signature.inputs).push_back(tensor);
    } else if (message.verb == "described") {
      const CaseRequest complete = parse_case(message.text("complete"));
      described.op = complete.op;
      described.params = Params(complete.params);
      described.text = message.text("canonical");
      described.caveat = message.find("caveat").value_or("");
    }
  }
  if (described.text.empty() || described.passes.empty()) {
    throw InputError("the worker's description of the case has no pass");
  }
  return described;
}

}  // namespace opdiff
