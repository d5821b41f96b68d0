"""Where does one system's lead over another come from?"""
